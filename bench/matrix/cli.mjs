import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { own } from '../harness/child.mjs';
import { cronjobsXml, quietExpressions, siteWith } from '../harness/inputs.mjs';
import { timed } from '../harness/measure.mjs';
import { scratch, size } from '../harness/settings.mjs';
import { addTask, fillQueue, openCron } from '../harness/site.mjs';

export const title = 'Matrix: the command line';
export const method =
  'Each command as a whole process, on a site with that many jobs and as many waiting tasks. ' +
  'A process has to open the site first, so its cost is per job.';

const CLI = fileURLToPath(new URL('../node_modules/visitcron/dist/cli.js', import.meta.url));
const SITE = new URL('../harness/site.mjs', import.meta.url).href;

/** It rejects unless the command exits with 0. */
function visitcron(cwd, args) {
  const running = promisify(execFile)(process.execPath, [CLI, ...args, '--json'], {
    cwd,
    maxBuffer: 2 ** 28,
  });
  own(running.child);
  return running;
}

async function measure(count, store) {
  const jobs = cronjobsXml(quietExpressions(count)).replaceAll(
    '</cronjob>',
    '<canbeedited>1</canbeedited><canbedisabled>1</canbedisabled></cronjob>',
  );
  const site = { root: siteWith({ 'cronjobs.xml': jobs }), store };
  const config = `import { openCron } from '${SITE}';\nexport default openCron(${JSON.stringify(site)});`;
  writeFileSync(join(site.root, 'visitcron.config.mjs'), config);
  await fillQueue(site, count - 1);
  const cron = openCron({ ...site, execute: false });
  await cron.ready();
  await addTask(cron, { id: 'known' });
  await cron.close();

  const costs = {};
  const time = async (name, args = [], check = () => true, cwd = site.root) => {
    const ms = await timed(async () => {
      const { stdout } = await visitcron(cwd, [...name.split(' '), ...args]);
      assert.ok(check(JSON.parse(stdout)), `${name} gave ${stdout.slice(0, 300)}`);
    });
    costs[`\`${name}\`, per job`] = ms / count;
  };
  const [schedule] = quietExpressions(1);
  await time('init', [], undefined, scratch());
  await time('check', [], ({ jobs }) => jobs.length === count);
  await time('bundle', [], ({ files }) => files.length === 1);
  await time('next', [schedule, '--count', `${count}`], (slots) => slots.length === count);
  await time('list', [], (jobs) => jobs.length === count);
  await time('doctor');
  for (const name of ['disable', 'enable']) await time(name, ['job0']);
  await time('edit', ['job0', '--schedule', schedule]);
  await time('reset', ['job0']);
  await time('schedule', ['made', '--schedule', schedule, '--handler', 'noop']);
  await time('remove', ['made']);
  for (const name of ['pause', 'resume']) await time(name);
  await time('queue list', [], (tasks) => tasks.length > 0);
  await time('queue summary', [], ([{ waiting }]) => waiting === count);
  await time('queue show', ['known'], ({ id }) => id === 'known');
  await time('queue retry', ['known']);
  await time('queue cancel', ['known']);
  await time('queue add', ['--handler', 'noop']);
  await time(
    'migrate',
    ['--to', scratch()],
    ({ jobs, tasks }) => jobs === count && tasks === count,
  );
  await time('run', ['job0'], ({ status }) => status === 'succeeded');
  await time('run --due', [], ({ ok, runs }) => ok && runs.length > 0);
  await time('log', [], (runs) => runs.length > 0);
  await fillQueue(site, 1);
  const worker = visitcron(site.root, ['work']);
  const firstRun = () => Promise.race([worker, once(worker.child.stdout, 'data')]);
  costs['`work` until its first run, per job'] = (await timed(firstRun)) / count;
  worker.child.kill('SIGTERM');
  assert.match((await worker).stdout, /succeeded/);
  return costs;
}

export const features = [
  { usual: 20, of: 'jobs', stores: ['file'], rounds: 2, measure },
  { usual: 20, of: 'jobs', stores: size(['postgres', 'mariadb'], []), rounds: 1, measure },
];
