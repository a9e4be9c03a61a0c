import assert from 'node:assert/strict';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

const REASON = /second parameter, as in \(job, done\)/;
const withDone = (_job, _done) => assert.fail('it was called');
class WithDone {
  execute(_job, _done) {
    assert.fail('it was called');
  }
}

test('a function that wants a callback is a problem, and fails beside jobs that run', async (t) => {
  const site = scratchSite(t);
  const actions = {
    own: { run: withDone },
    named: { handler: 'withDone' },
    class: { handler: 'WithDone' },
    optional: { run: (_run, _more = 1) => {} },
    rest: { run: (_run, ..._more) => {} },
  };
  const jobs = Object.entries(actions).map(([id, does]) => ({ id, schedule: '@hourly', ...does }));
  const cron = site.start({ jobs, handlers: { withDone, WithDone } });
  await assert.rejects(cron.ready(), REASON);
  const { ok, problems } = await cron.health();
  assert.equal(ok, false);
  assert.deepEqual(
    problems.filter(({ message }) => REASON.test(message)).map((p) => /"(.+?)"/.exec(p.message)[1]),
    ['withDone', 'WithDone', 'own'],
  );
  await site.runAt('13:00', cron);
  const runs = await cron.runs();
  const ids = (keep) => new Set(runs.filter(keep).map(({ jobId }) => jobId));
  assert.deepEqual(
    ids(({ error }) => REASON.test(error)),
    new Set(['own', 'named', 'class']),
  );
  assert.deepEqual(
    ids(({ status }) => status === 'succeeded'),
    new Set(['optional', 'rest']),
  );
});

test('schedule refuses such a function', async (t) => {
  await assert.rejects(scratchSite(t).start().schedule({ run: withDone, persist: false }), REASON);
});

for (const isolate of [false, true]) {
  test(`such a module fails uncalled, with isolate: ${isolate}`, async (t) => {
    const site = scratchSite(t);
    const cron = site.start();
    const run = (name, source) => {
      const module = site.write(`${name}.mjs`, `export default ${source}`);
      return cron.enqueue({ module, isolate, wait: true });
    };
    for (const [name, source] of Object.entries({
      function: '(job, done) => job.log("called")',
      method: 'class { execute(job, done) { job.log("called") } }',
      field: 'class { execute = (job, done) => job.log("called") }',
    })) {
      const { status, error, output } = await run(name, source);
      assert.deepEqual([status, output], ['failed', '']);
      assert.match(error, REASON);
    }
    const fine = 'class { constructor(a, b) { this.n = 7 } execute(run) { run.log(this.n) } }';
    assert.match((await run('fine', fine)).output, /^7/);
  });
}

test('a generator function fails, and does not count as done', async (t) => {
  const handlers = { *plain() {}, async *awaiting() {} };
  const cron = scratchSite(t).start({ handlers });
  for (const handler of Object.keys(handlers)) {
    const { status, error } = await cron.enqueue({ handler, wait: true });
    assert.equal(status, 'failed');
    assert.match(error, /is a generator function/);
  }
});
