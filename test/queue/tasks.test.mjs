import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { eventually, latch, MINUTE, scratchSite, statuses } from '../support/site.mjs';

function noting() {
  const seen = [];
  return { seen, handlers: { note: ({ args }) => void seen.push(args) } };
}

test('a task starts with no further trigger, with its arguments as they were given', async (t) => {
  const { seen, handlers } = noting();
  const cron = scratchSite(t).start({ handlers });
  const succeeded = once(cron, 'succeeded');
  const args = { to: 'a' };
  const added = cron.enqueue({ handler: 'note', args });
  args.to = 'changed';
  assert.equal((await added).id, (await succeeded)[0].id);
  assert.deepEqual(seen, [{ to: 'a' }]);
});

test('an enqueue starts no job, whose turn comes after the response', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, jobs: [{ id: 'a', schedule: '@hourly', handler: 'note' }] });
  await cron.ready();
  site.now += 60 * MINUTE;
  await cron.enqueue({ handler: 'note', args: 1, wait: true });
  assert.deepEqual(seen, [1]);
});

test('higher priority goes first, then the order added, with groups in their own order', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const producer = site.start({ execute: false });
  const tasks = [
    { args: 'low', priority: 'low' },
    { args: 'g1', group: 'g' },
    { args: 'g2', group: 'g', priority: 'urgent' },
    { args: 'medium' },
    { args: 'high1', priority: 3 },
    { args: 'high2', priority: 'high' },
  ];
  await Promise.all(tasks.map((task) => producer.enqueue({ handler: 'note', ...task })));
  await site.start({ handlers, concurrency: 1 }).runDue();
  assert.deepEqual(seen, ['high1', 'high2', 'g1', 'g2', 'medium', 'low']);
});

test('an id that is waiting is not added again, and can be used again afterwards', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers });
  const task = { handler: 'note', id: 'x', runAt: new Date(site.now + MINUTE) };
  await cron.enqueue({ ...task, args: 1 });
  assert.deepEqual(await cron.enqueue({ ...task, args: 2 }), { id: 'x', added: false });
  await cron.runDue();
  assert.deepEqual(seen, []);
  await site.runAt(site.now + MINUTE, cron);
  await cron.enqueue({ ...task, args: 3, wait: true });
  assert.deepEqual(seen, [1, 3]);
});

test('a group waits through retries; a failed task frees it, is kept, and can be retried', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  let broken = true;
  handlers.flaky = () => assert.ok(!broken, 'no mail server');
  const cron = site.start({ handlers });
  await cron.enqueue({ id: 'f', handler: 'flaky', group: 'g', retries: 1 });
  await cron.enqueue({ handler: 'note', args: 'next', group: 'g' });
  await cron.runDue();
  assert.deepEqual(seen, []);
  await site.runAt(site.now + MINUTE, cron);
  assert.deepEqual(seen, ['next']);
  const [kept] = await cron.tasks();
  assert.deepEqual(
    [kept.id, kept.state, kept.attempt, kept.error],
    ['f', 'failed', 2, 'no mail server'],
  );
  broken = false;
  await cron.retryTask('f');
  await cron.runDue();
  assert.deepEqual(await statuses(cron, { id: 'f' }), ['failed', 'failed', 'succeeded']);
  await assert.rejects(cron.retryTask('f'), /no task "f"/);
});

test('cancelling removes a waiting task and aborts a running one', async (t) => {
  const site = scratchSite(t);
  const started = latch();
  const hold = ({ signal }) => started.resolve() ?? once(signal, 'abort');
  const cron = site.start({ handlers: { hold } });
  const running = cron.enqueue({ id: 'r', handler: 'hold', group: 'g', retries: 2, wait: true });
  await started;
  await cron.enqueue({ id: 'w', handler: 'hold', group: 'g' });
  await cron.cancelTask('w');
  await site.start().cancelTask('r');
  assert.equal((await running).status, 'cancelled');
  assert.deepEqual([await statuses(cron), await cron.tasks()], [['cancelled', 'cancelled'], []]);
});

test('a retry does not overlap an attempt that ignores its timeout', async (t) => {
  const stuck = latch();
  const attempts = [];
  const handlers = { slow: ({ attempt }) => attempts.push(attempt) === 1 && stuck, quick() {} };
  const cron = scratchSite(t).start({ handlers, concurrency: 1 });
  await cron.enqueue({ id: 's', handler: 'slow', timeout: 20, retries: 1, retryDelay: 0 });
  await cron.enqueue({ handler: 'quick', wait: true });
  await cron.runDue();
  assert.deepEqual(attempts, [1]);
  stuck.resolve();
  await eventually(async () => (await cron.tasks()).length === 0);
  assert.deepEqual(await statuses(cron, { id: 's' }), ['timedOut', 'succeeded']);
});

test('wait gets the result from whichever process ran the task', async (t) => {
  const site = scratchSite(t);
  const result = site.start({ execute: false }).enqueue({ handler: 'say', wait: true });
  site.start({ handlers: { say: ({ log }) => log('hello') }, timer: true });
  assert.equal((await result).output, 'hello');
});

test('handlers can wait for tasks with one place, but not within their own group', async (t) => {
  const nest = async ({ args, log }) => {
    if (args > 0) log((await cron.enqueue({ handler: 'nest', args: args - 1, wait: true })).status);
  };
  const own = () => cron.enqueue({ handler: 'nest', args: 0, group: 'g', wait: true });
  const cron = scratchSite(t).start({ handlers: { nest, own }, concurrency: 1 });
  await cron.enqueue({ id: 'own', handler: 'own', group: 'g' });
  await cron.enqueue({ id: 'top', handler: 'nest', args: 3 });
  await cron.runDue();
  assert.equal((await cron.runs({ id: 'top' }))[0].output, 'succeeded');
  assert.match((await cron.runs({ id: 'own' }))[0].error, /cannot wait for another of that group/);
});

test('callers who wait from outside do not raise the concurrency', async (t) => {
  let [running, most] = [0, 0];
  const work = async () => {
    most = Math.max(most, ++running);
    await setImmediate();
    await setImmediate();
    running--;
  };
  const cron = scratchSite(t).start({ handlers: { work }, concurrency: 2 });
  const caller = async () => {
    for (let n = 0; n < 5; n++) await cron.enqueue({ handler: 'work', wait: true });
  };
  await Promise.all(Array.from({ length: 8 }, caller));
  assert.equal(most, 2);
});

test('urgent tasks and a backlog take turns', async (t) => {
  const site = scratchSite(t);
  const order = [];
  const note = ({ jobId }) => void order.push(jobId ? 'job' : 'task');
  const jobs = [{ id: 'a', schedule: '* * * * *', catchUp: 'all', priority: 'low', run: note }];
  const producer = site.start({ jobs, execute: false });
  await producer.ready();
  await Promise.all(
    Array.from({ length: 50 }, () => producer.enqueue({ handler: 'note', priority: 4 })),
  );
  await site.runAt(
    site.now + 50 * MINUTE,
    site.start({ jobs, handlers: { note }, concurrency: 1 }),
  );
  assert.equal(order.length, 100);
  assert.equal(order.slice(0, 20).filter((kind) => kind === 'job').length, 10);
});

test('a process leaves alone a task whose handler it lacks, and says so', async (t) => {
  const cron = scratchSite(t).start();
  await cron.enqueue({ handler: 'mail' });
  await cron.runDue();
  assert.equal((await cron.tasks())[0].state, 'waiting');
  assert.match((await cron.health()).problems[0].message, /handler "mail"/);
});

test('arguments that cannot be stored are refused, and nothing is added', async (t) => {
  const cron = scratchSite(t).start({ queue: { maxTaskBytes: 100 } });
  for (const args of [{ when: new Date() }, [1n], 'x'.repeat(101)]) {
    await assert.rejects(cron.enqueue({ handler: 'mail', args }), /args/);
  }
  assert.deepEqual(await cron.tasks(), []);
});

test('a wait that leads back to its own group or task is refused', async (t) => {
  const errors = [];
  const relay = ({ args }) => cron.enqueue({ ...args, wait: true }).catch((e) => errors.push(e));
  const cron = scratchSite(t).start({ handlers: { relay } });
  for (const same of [{ group: 'g' }, { id: 'x' }]) {
    const args = { handler: 'relay', args: { handler: 'relay', ...same } };
    const run = await cron.enqueue({ handler: 'relay', args, timeout: '5s', wait: true, ...same });
    assert.equal(run.status, 'succeeded');
  }
  assert.match(errors.join('\n'), /group "g" cannot wait.*\n.*"x" cannot wait for itself/);
});

test('text over 10 MB is refused', async (t) => {
  const cron = scratchSite(t).start({ execute: false });
  const text = 'é'.repeat(6 * 1024 * 1024);
  const url = 'http://127.0.0.1/';
  for (const task of [
    { script: text },
    { url, method: 'POST', body: text },
    { url, description: text },
  ]) {
    await assert.rejects(cron.enqueue(task), /over the limit of 10 MB/);
  }
});
