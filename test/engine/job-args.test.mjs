import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { HOUR, MINUTE, scratchSite } from '../support/site.mjs';

const storedText = ({ stateDir }) =>
  readdirSync(stateDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');

test("each attempt gets a fresh copy of its job's args", async (t) => {
  const site = scratchSite(t);
  const seen = [];
  const run = ({ args, attempt }) => {
    seen.push(args.list.splice(0));
    if (attempt === 1) throw new Error('Once more');
  };
  const args = { list: [1, 2] };
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@hourly', retries: 1, args, run }] });
  await cron.ready();
  for (const step of [HOUR, 2 * MINUTE]) {
    site.now += step;
    await cron.runDue();
  }
  (await cron.job('a')).args.list.pop();
  assert.deepEqual(seen, [args.list, args.list]);
  assert.deepEqual((await cron.job('a')).args, { list: [1, 2] });
});

test('modules, isolated modules, scripts and XML jobs get them', async (t) => {
  const site = scratchSite(t);
  site.write('echo.js', 'module.exports = ({ args, log }) => log(JSON.stringify(args));');
  site.write(
    'cronjobs.xml',
    `<data><import><cronjob name="xml"><classpath>echo.js</classpath>
     <expression>@daily</expression><args>["a &lt; b"]</args></cronjob></import></data>`,
  );
  const shared = { schedule: '@daily', args: ['a < b'] };
  const cron = site.start({
    jobs: [
      { ...shared, id: 'module', module: 'echo.js' },
      { ...shared, id: 'isolated', module: 'echo.js', isolate: true },
      { ...shared, id: 'script', script: 'console.log(JSON.stringify(ScriptQ.JobArguments))' },
    ],
  });
  for (const id of ['module', 'isolated', 'script', 'xml']) {
    assert.equal((await cron.runNow(id)).output.trim(), '["a < b"]', id);
  }
});

test("a declared job's args reach neither the store nor a list", async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@daily', args: 'hunter2', run() {} }] });
  await cron.runNow('a');
  await cron.disable('a');
  assert.match(storedText(site), /@daily/);
  assert.doesNotMatch(storedText(site) + JSON.stringify(await cron.jobs()), /hunter2/);
});

test('args from schedule and edit outlive the process, and reset brings back the first', async (t) => {
  const site = scratchSite(t);
  const seen = [];
  const options = {
    handlers: { note: ({ args }) => seen.push(args) },
    jobs: [{ id: 'declared', schedule: '@daily', handler: 'note', args: 'first' }],
  };
  const before = site.start(options);
  await before.schedule({ id: 'made', schedule: '@daily', handler: 'note', args: 'first' });
  await before.edit('made', { args: 'second' });
  await before.edit('declared', { args: null });
  assert.doesNotMatch(JSON.stringify(await before.jobs()), /"first"|"second"/);
  await before.close();

  const cron = site.start(options);
  for (const id of ['made', 'declared']) {
    assert.equal((await cron.job(id)).declared.args, 'first');
    await cron.runNow(id);
    await cron.reset(id);
    await cron.runNow(id);
  }
  assert.deepEqual(seen, ['second', 'first', undefined, 'first']);
  await assert.rejects(cron.edit('made', { args: { at: new Date() } }), /args\.at is an instance/);
});
