import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { latch, MINUTE, scratchSite } from '../support/site.mjs';

const runOf = (cron, task) => cron.enqueue({ handler: 'work', wait: true, ...task });

describe('a failed run', () => {
  test('keeps the stacks of its causes and of the members of an AggregateError', async (t) => {
    const connect = (address) => new Error(`refused by ${address}`);
    function chargeCard() {
      const cause = new AggregateError(['::1', '127.0.0.1'].map(connect));
      throw Object.assign(new Error('no charge', { cause }), { token: 'a secret' });
    }
    const site = scratchSite(t);
    await runOf(site.start({ handlers: { work: () => chargeCard() } }));
    const [{ error, stack }] = await site.start().runs();
    assert.equal(error, 'no charge: AggregateError: refused by ::1; refused by 127.0.0.1');
    assert.match(stack, /at chargeCard .*errors\.test\.mjs:\d+.*Caused by.*2 of 2.*at connect/s);
    assert.doesNotMatch(stack, /a secret/);
  });

  test('survives an error that is its own cause, and one that is huge', async (t) => {
    const error = new Error('x'.repeat(1e6));
    error.cause = error;
    const run = await runOf(scratchSite(t).start({ handlers: { work: () => assert.fail(error) } }));
    assert.deepEqual([run.error.length, run.stack.length <= 8192], [4096, true]);
    assert.match(run.stack, /errors\.test\.mjs/);
  });

  test('gives what was thrown to events and to the logger', async (t) => {
    const thrown = new Error('no');
    const logged = [];
    const logger = { error: (...parts) => logged.push(parts) };
    const cron = scratchSite(t).start({ logger, handlers: { work: () => assert.fail(thrown) } });
    const [[, given]] = await Promise.all([once(cron, 'failed'), runOf(cron)]);
    assert.equal(given, thrown);
    assert.deepEqual(logged, [['visitcron: Task "work" failed: no', thrown]]);
  });

  test('reaches pino as its err, and the console as a stack with no other property', async (t) => {
    const thrown = Object.assign(new Error('no\nforged'), { token: 'a secret' });
    const handlers = { work: () => assert.fail(thrown) };
    const pino = { [Symbol.for('pino.serializers')]: {}, error: t.mock.fn() };
    const printed = t.mock.method(console, 'error', () => {});
    for (const logger of [pino, undefined]) await runOf(scratchSite(t).start({ logger, handlers }));
    assert.equal(pino.error.mock.calls[0].arguments[0].err, thrown);
    const text = printed.mock.calls[0].arguments.join();
    assert.match(text, /errors\.test\.mjs/);
    assert.doesNotMatch(text, /a secret|^forged/m);
  });

  test('says whether another attempt follows', async (t) => {
    const site = scratchSite(t);
    const run = () => assert.fail();
    const jobs = [{ id: 'a', schedule: '@daily', runOnInstall: true, retries: 1, run }];
    const cron = site.start({ jobs, handlers: { run } });
    await cron.enqueue({ handler: 'run', retries: 1 });
    await cron.runDue();
    await site.runAt(site.now + MINUTE, cron);
    const runs = (await site.start().runs()).map(({ attempt, willRetry }) => [attempt, willRetry]);
    assert.deepEqual(runs.map(String), ['2,false', '2,false', '1,true', '1,true']);
  });
});

describe('use', () => {
  test('wraps each attempt, the first outermost, and passes its context on', async (t) => {
    const storage = new AsyncLocalStorage();
    const order = [];
    const work = () => order.push(`work in ${storage.getStore()}`);
    const cron = scratchSite(t).start({ handlers: { work } });
    for (const name of ['outer', 'inner']) {
      cron.use(async (run, next) => {
        order.push(`${name} ${run.id}`);
        await storage.run(name, next);
        order.push(`${name} done`);
      });
    }
    await runOf(cron, { id: 'x' });
    assert.deepEqual(order, ['outer x', 'inner x', 'work in inner', 'inner done', 'outer done']);
  });

  const thrown = new Error('no');
  const CASES = {
    rethrows: [(_, next) => next().catch((e) => assert.fail(e)), 'failed', 'no'],
    'handles the error': [(_, next) => next().catch(() => {}), 'succeeded', null],
    'forgets to await next': [(_, next) => void next(), 'failed', 'no'],
    'throws its own': [() => assert.fail('mine'), 'failed', 'mine'],
    'does not call next': [() => {}, 'skipped', 'A middleware did not call next()'],
    'calls next twice': [
      (_, next) => next().catch(next),
      'failed',
      'A middleware called next() twice',
    ],
  };
  for (const [name, [middleware, ...expected]] of Object.entries(CASES)) {
    test(`a failing handler in a middleware that ${name}`, async (t) => {
      const cron = scratchSite(t).start({ handlers: { work: () => assert.fail(thrown) } });
      const { status, error } = await runOf(cron.use(middleware));
      assert.deepEqual([status, error], expected);
      assert.equal((await cron.tasks()).length, status === 'failed' ? 1 : 0);
    });
  }

  test('a next() that comes after its middleware has ended runs nothing, and is logged', async (t) => {
    const site = scratchSite(t);
    const work = t.mock.fn();
    const cron = site.start({ handlers: { work } });
    let late;
    cron.use((_, next) => {
      late = next;
    });
    assert.equal((await runOf(cron)).status, 'skipped');
    late();
    await assert.rejects(late(), /after it had ended/);
    assert.equal(work.mock.callCount(), 0);
    assert.match(site.logged.join(), /called next\(\) after it had ended/);
  });

  test('next() rejects at a timeout, and the task is held while its code runs on', async (t) => {
    const stuck = latch();
    const seen = [];
    const cron = scratchSite(t).start({ handlers: { work: () => stuck } });
    cron.use((_, next) => next().catch(({ name }) => seen.push(name)));
    assert.equal((await runOf(cron, { timeout: 5 })).status, 'timedOut');
    await sleep(10);
    assert.deepEqual([seen, (await cron.tasks())[0].state], [['TimeoutError'], 'running']);
    stuck.resolve();
  });

  test('takes only a function', (t) => {
    assert.throws(() => scratchSite(t).start().use({}), /use takes a function/);
  });
});
