import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate, setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { savedOutput } from '../../src/engine/output/pieces.ts';
import { append, MAX_OUTPUT, shown } from '../../src/engine/output/tail.ts';
import { OutputWriter } from '../../src/engine/output/writer.ts';
import { fileStore, memoryStore } from '../../src/tools.ts';
import { spawnSite } from '../support/child.mjs';
import { checkOutputSurvives, HANG, WORK } from '../support/live-output.mjs';
import { eventually, HOUR, latch, scratchSite } from '../support/site.mjs';

async function savedRuns(store) {
  const connection = await store.connect({ id: 'look' });
  return connection.savedRuns().finally(() => connection.close());
}

/** A writer whose store is a map, on a clock that moves half a second with each flush. */
function writing(attempt = 1, kept = new Map()) {
  const state = { tail: { text: '', start: 0 }, kept, answer: async () => true, at: 0, writes: 0 };
  const write = async (saves) => {
    state.writes++;
    const isKept = await state.answer();
    if (isKept) for (const save of saves) kept.set(save.name, save);
    return isKept;
  };
  const writer = new OutputWriter(state.tail, attempt, write, 0);
  const flush = (ms = 500) => {
    state.at += ms;
    writer.flush(state.at);
    return setImmediate();
  };
  return Object.assign(state, {
    writer,
    flush,
    read: () => savedOutput([...kept.values()], attempt),
  });
}

test('the output of every kind of job and task is seen as it runs, and survives a kill', async (t) => {
  const site = scratchSite(t);
  site.write('hang.cjs', HANG);
  const body = async ({ start, data: { work, path }, require }) => {
    const cron = start({ handlers: { hang: require(path) }, concurrency: 20 });
    for (const one of work) await Promise.all([cron.schedule(one), cron.enqueue(one)]);
  };
  const child = spawnSite(t, site, body, { work: WORK, path: `${site.root}/hang.cjs` });
  const reader = site.start({ execute: false, handlers: { hang() {} } });
  await checkOutputSurvives(reader, child.kill);
  await reader.cancelTasks({});
  assert.deepEqual(await savedRuns(fileStore(site.stateDir)), []);
});

test('output and steps share a run, each attempt shows only its own, and none is left', async (t) => {
  const site = scratchSite(t);
  const gates = [latch(), latch()];
  let stepped = 0;
  const work = async ({ log, step, attempt }) => {
    await step('once', () => void stepped++);
    log(attempt === 1 ? 'x'.repeat(5000) : 'again');
    await gates[attempt - 1];
    assert.equal(attempt, 2);
  };
  const cron = site.start({ handlers: { work } });
  const reader = site.start({ guest: true });
  const seen = (text) =>
    eventually(async () =>
      (await reader.runs({ status: 'running' })).find((run) => run.output === text),
    );
  await cron.enqueue({ handler: 'work', retries: 1 });
  assert.deepEqual((await seen('x'.repeat(5000))).steps, [{ name: 'once', state: 'done' }]);
  assert.equal((await cron.runs())[0].output.length, 5000);
  gates[0].resolve();
  await cron.runDue();
  const retried = site.runAt(site.now + HOUR, cron);
  assert.equal((await seen('again')).stepsDone, 1);
  gates[1].resolve();
  await retried;
  assert.deepEqual([stepped, await savedRuns(fileStore(site.stateDir))], [1, []]);
});

test('a run that ends soon, or writes nothing, saves nothing', async (t) => {
  const inner = memoryStore();
  const saved = [];
  const store = {
    async connect(member) {
      const connection = await inner.connect(member);
      const save = connection.save.bind(connection);
      return Object.assign(connection, {
        save: (fence, saves) => saved.push(fence.id) && save(fence, saves),
      });
    },
  };
  const end = latch();
  const quick = ({ log }) => log('quick') ?? setTimeout(5);
  const handlers = { quick, silent: () => end, slow: ({ log }) => log('slow') ?? end };
  const jobs = [{ id: 'job', schedule: '@daily', handler: 'slow' }];
  const cron = scratchSite(t).start({ store, handlers, jobs });
  for (const id of ['silent', 'slow']) await cron.enqueue({ id, handler: id });
  const { id } = await cron.runNow('job', { wait: false });
  while (saved.length < 2) await cron.enqueue({ handler: 'quick', wait: true });
  end.resolve();
  await cron.runDue();
  assert.deepEqual([saved.sort(), await savedRuns(inner)], [[id, 'slow'], []]);
});

test('a step cannot take the name of a piece of output', async (t) => {
  const cron = scratchSite(t).start({
    handlers: { work: ({ step }) => step('visitcron:output:0', () => 1) },
  });
  assert.match((await cron.enqueue({ handler: 'work', retries: 0, wait: true })).error, /reserved/);
});

test('after any writes and faults, the store has what the run itself would show', async () => {
  const line = fc.tuple(
    fc.constantFrom('a', 'é', '😀', '\n'),
    fc.oneof(fc.nat(50), fc.nat(3000), fc.nat(40_000)),
  );
  const round = fc.record({ lines: fc.array(line, { maxLength: 4 }), fails: fc.boolean() });
  const property = fc.asyncProperty(fc.array(round, { maxLength: 25 }), async (rounds) => {
    const earlier = writing(1);
    append(earlier.tail, 'z'.repeat(30_000));
    await earlier.flush();
    const run = writing(2, earlier.kept);
    let [all, expected] = ['', { output: '' }];
    for (const [n, { lines, fails }] of rounds.entries()) {
      for (const [char, count] of lines) {
        append(run.tail, n + char.repeat(count));
        all += `${all && '\n'}${n}${char.repeat(count)}`;
      }
      run.answer = async () => !fails || assert.fail('outage');
      await run.flush(HOUR);
      if (!fails) expected = shown({ text: all, start: 0 });
      assert.deepEqual(run.read(), expected);
      assert.deepEqual(shown(run.tail), shown({ text: all, start: 0 }));
      assert.ok(run.kept.size <= 17 && expected.output.length <= MAX_OUTPUT);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('in an hour a flood writes under 8 MB, and a line a second is never held back', async () => {
  const [flood, steady] = [writing(), writing()];
  for (let tick = 0; tick < 7200; tick++) {
    append(flood.tail, 'x'.repeat(20_000));
    if (tick % 2 === 0) append(steady.tail, `row ${tick} `.padEnd(80, '.'));
    await Promise.all([flood.flush(), steady.flush()]);
  }
  assert.ok(flood.writer.bytes < 8e6 && flood.writes > 300, `${flood.writer.bytes} bytes`);
  assert.equal(steady.writes, 3600);
});

test('a holder that has lost its claim stops writing', async () => {
  const run = writing();
  run.answer = async () => false;
  for (const line of ['one', 'two']) await (append(run.tail, line) ?? run.flush());
  assert.equal(run.writes, 1);
});
