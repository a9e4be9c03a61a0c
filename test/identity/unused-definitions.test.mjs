import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cronjobsXml, notingJob } from '../support/site.mjs';
import { LATER, scratchHost } from './host.mjs';

const XML = cronjobsXml({ classpath: 'mail.php' });

test('a site with no job and no handler is told where it looked', async (t) => {
  const host = scratchHost(t);
  const cron = host.open(host.deploy('app'), { handlers: {} });
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, problems.length], [false, 1]);
  assert.ok(problems[0].message.includes(`${host.path('app')} (for cronjobs.xml`));
  await cron.enqueue({ command: 'true', runAt: LATER });
  assert.deepEqual((await cron.health()).problems, []);
});

for (const [root, file, options, level] of [
  ['app/src/server', 'app/cronjobs.xml', {}, 'error'],
  ['app', 'app/config/cronjob.xml', {}, 'error'],
  ['app/src', 'app/cronjobs.xml', { jobs: [notingJob('code', '@daily')] }, 'warning'],
  ['app', 'app/cronjobs.xml', { definitions: 'other.xml' }, 'warning'],
]) {
  test(`a site in ${root} with ${Object.keys(options)} is told that it ignores ${file}`, async (t) => {
    const host = scratchHost(t);
    host.deploy('app', 'shop', { 'other.xml': `${XML}\n` });
    const path = host.write(file, XML);
    host.write(`${root}/server.js`, '');
    const [problem, ...others] = await host.problemsOf(root, options);
    assert.deepEqual([problem.file, problem.level, others], [path, level, []]);
    assert.ok(problem.message.includes(`looked in ${host.path(root)}`));
  });
}

test("files of other packages, and files left out by an empty list, are nobody's problem", async (t) => {
  const host = scratchHost(t);
  host.write('cronjobs.xml', XML);
  host.deploy('app/plugin', 'plugin', { 'cronjobs.xml': XML });
  assert.deepEqual(await host.problemsOf(host.deploy('app')), []);
  assert.deepEqual(await host.problemsOf('app/plugin', { definitions: [] }), []);
});

test('a site whose definitions a deploy has lost is told, though it uses the queue', async (t) => {
  const host = scratchHost(t);
  const root = host.deploy('app');
  const enqueue = (cron) => cron.enqueue({ command: 'true', runAt: LATER });
  await host.once('app', enqueue, { jobs: [notingJob('bill', '@daily')] });
  const [problem] = await host.problemsOf(root, { handlers: {} });
  assert.equal(problem.level, 'error');
  assert.match(problem.message, /had jobs, and has none now/);
  assert.deepEqual(await host.problemsOf(root, { handlers: {}, definitions: [] }), []);
});
