import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { cronjobsXml } from '../support/site.mjs';
import { cliSite } from './support.mjs';

const LEFT =
  /Job "Bill" is left to the site\. Only the site can run it: it needs the site’s "context"/;
const TASKS = /Tasks are waiting that only the site can run/;
const ADVICE = /export the site’s cron from that file/;

/** A site with a context and no config, whose job and task are due. */
async function siteWithContext(t) {
  const site = cliSite(t);
  site.stateDir = join(site.root, '.visitcron');
  site.write('Bill.mjs', 'export default ({ context }) => { context.calls++; };');
  site.write('cronjobs.xml', cronjobsXml({ classpath: 'Bill.mjs' }));
  const options = { context: { calls: 0 } };
  const cron = site.start(options);
  await cron.ready();
  await cron.enqueue({ module: 'Bill.mjs', runAt: new Date(site.now + 60_000) });
  await cron.close();
  return { site, options };
}

describe('what only the site can run', { concurrency: 2 }, () => {
  test('run says what it left and why, and uses up nothing', async (t) => {
    const { site, options } = await siteWithContext(t);
    const due = await site.cli('run', '--due');
    assert.deepEqual([due.code, due.stdout], [0, 'Nothing ran.\n']);
    for (const said of [LEFT, TASKS, ADVICE]) assert.match(due.stderr, said);
    const { problems } = await site.json('run', '--due');
    assert.match(problems.find(({ jobId }) => jobId === 'Bill').message, LEFT);
    const { error } = await site.failure('run', 'Bill');
    assert.match(error, /"Bill" was not run.*"context"/);
    assert.match(error, ADVICE);
    assert.match(await site.text('list'), /^Bill +due .*\n {2}\| Only the site can run it/m);

    await site.runAt('13:10', site.start(options));
    assert.equal(options.context.calls, 2);
  });

  test('work says so as it starts', async (t) => {
    const { site } = await siteWithContext(t);
    const work = site.spawn('work');
    await work.says(/Working/);
    for (const said of [LEFT, TASKS, ADVICE]) assert.match(work.stderr, said);
  });

  test('a config that lacks what the site has is told so', async (t) => {
    const { site } = await siteWithContext(t);
    site.config();
    const { stderr } = await site.cli('run', '--due');
    assert.match(stderr, LEFT);
    assert.match(stderr, /have the app import its cron from there/);
  });
});
