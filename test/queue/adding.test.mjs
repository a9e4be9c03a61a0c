import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, latch, MINUTE, scratchSite } from '../support/site.mjs';

const added = (results) => results.map((result) => result.added);

test('enqueueMany adds all or none, in order, and says which were new', async (t) => {
  const cron = scratchSite(t).start({ execute: false, queue: { sizeLimit: 1 } });
  const task = (id, args) => ({ handler: 'mail', id, args });
  assert.deepEqual(await cron.enqueue(task('a')), { id: 'a', added: true });
  assert.deepEqual(added([await cron.enqueue(task('spilled')), await cron.enqueue(task('a'))]), [
    true,
    false,
  ]);
  await assert.rejects(
    cron.enqueueMany([task('b'), task('c', new Date())]),
    /Nothing was added, because of tasks\[1\]: Task "c": args is/,
  );
  await assert.rejects(cron.enqueueMany([{ ...task('b'), wait: true }]), /cannot have "wait"/);
  await assert.rejects(cron.enqueueMany(task('b')), /takes an array/);
  await assert.rejects(cron.enqueue(task('b'), { transaction: {} }), /needs a SQL store/);
  assert.deepEqual(await cron.enqueueMany([]), []);
  const results = await cron.enqueueMany(['b', 'a', 'b', 'spilled', 'c'].map((id) => task(id)));
  assert.deepEqual(added(results), [true, false, false, false, true]);
  assert.deepEqual(
    (await cron.tasks()).map(({ id }) => id),
    ['a', 'spilled', 'b', 'c'],
  );
});

for (const isOpen of [false, true]) {
  test(`a long enqueueMany lets visitors in and no later task, ${isOpen ? 'in an open' : 'on a new'} cron`, async (t) => {
    const cron = scratchSite(t).start({ execute: false });
    if (isOpen) await cron.ready();
    const COUNT = 20_000;
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    t.after(() => clearInterval(timer));
    const readIn = new Set();
    // An instance is not copied, so it is read only when it is checked.
    class Mail {
      handler = 'mail';
      get args() {
        readIn.add(turns);
        return 1;
      }
    }
    const tasks = Array.from({ length: COUNT }, (_, index) =>
      Object.assign(index % 100 === 50 ? new Mail() : { handler: 'mail', args: { to: [index] } }, {
        id: `bulk ${index}`,
      }),
    );
    const task = (id) => ({ handler: 'mail', id });
    const calls = [
      cron.enqueueMany(tasks),
      cron.enqueue(task('one')),
      cron.enqueueMany([...tasks.slice(0, 1500), task(7n)]).catch(({ message }) => message),
      cron.enqueueMany([task('many')]),
      cron.enqueue(task('last')),
    ];
    tasks[0].id = 'changed';
    tasks.at(-1).id = 'changed too';
    tasks.at(-2).args.to.pop();
    tasks.length = 0;
    assert.match((await Promise.all(calls))[2], /Nothing was added, because of tasks\[1500\]/);
    assert.ok(readIn.size > 3, `it was read in ${readIn.size} turns`);
    const ids = async (query) => (await cron.tasks(query)).map(({ id }) => id);
    assert.deepEqual(await ids({ limit: 1 }), ['bulk 0']);
    assert.deepEqual((await cron.task(`bulk ${COUNT - 2}`)).args, { to: [COUNT - 2] });
    assert.deepEqual(await ids({ offset: COUNT - 1 }), [
      `bulk ${COUNT - 1}`,
      'one',
      'many',
      'last',
    ]);
  });
}

test('a debounced task starts after a quiet time or its longest wait, with the latest args', async (t) => {
  const site = scratchSite(t);
  const seen = [];
  const cron = site.start({ handlers: { index: ({ args }) => void seen.push(args) } });
  const ask = (args) =>
    cron.enqueue({ handler: 'index', id: 'index', args, debounce: '2m', maxWait: '5m' });
  for (let minute = 0; minute < 7; minute++) {
    assert.equal((await ask(minute)).added, minute % 5 === 0);
    await site.runAt(site.now + MINUTE, cron);
  }
  assert.deepEqual(seen, [4]);
  await site.runAt(site.now + MINUTE, cron);
  assert.deepEqual(seen, [4, 6]);
});

test('enqueues during a debounced run make one more, which a caller can wait for', async (t) => {
  const site = scratchSite(t);
  const seen = [];
  const go = latch();
  const index = ({ args, log }) => seen.push(args) && go.then(() => log(args));
  const cron = site.start({ now: undefined, handlers: { index } });
  const other = site.start({ now: undefined, execute: false });
  const task = (args) => ({ handler: 'index', id: 'index', args, debounce: 300 });
  await cron.enqueue(task('first'));
  await eventually(() => seen.length === 1);
  assert.deepEqual(
    added([await other.enqueue(task('second')), await other.enqueue(task('third'))]),
    [true, false],
  );
  go.resolve();
  await eventually(() => seen.length === 2);
  assert.equal((await cron.enqueue({ ...task('last'), wait: true })).output, 'last');
  assert.deepEqual(seen, ['first', 'third', 'last']);
});

test('debounce says what it lacks', async (t) => {
  const cron = scratchSite(t).start();
  const add = (fields) => cron.enqueue({ handler: 'index', ...fields });
  await assert.rejects(add({ debounce: '1s' }), /debounce needs an id/);
  await assert.rejects(add({ id: 'a', maxWait: '1s' }), /maxWait needs debounce/);
  await assert.rejects(add({ id: 'a', debounce: '1s', runAt: new Date() }), /cannot go with runAt/);
});

for (const isolate of [false, true]) {
  test(`a module${isolate ? ' that is isolated' : ''} enqueues on the cron that runs it`, async (t) => {
    const site = scratchSite(t);
    const module = site.write(
      'fan.mjs',
      `export default async ({ enqueue, log }) => {
        log((await enqueue({ handler: 'echo', id: 'later', runAt: new Date(9e12) })).added);
        const run = await enqueue({ handler: 'echo', args: 'hello', wait: true });
        log(run.output, run.endedAt instanceof Date);
        await enqueue({ handler: 'echo', args: new (class Order {})() }).catch((error) => log(error.message));
      };`,
    );
    const cron = site.start({ concurrency: 1, handlers: { echo: ({ args, log }) => log(args) } });
    const { output } = await cron.enqueue({ module, isolate, wait: true });
    assert.match(output, /^true\nhello true\n.*args is an instance of Order/);
    assert.deepEqual((await cron.task('later')).runAt, new Date(9e12));
  });
}
