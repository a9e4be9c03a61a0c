import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { createCron } from '../../src/index.ts';
import { fileStore } from '../../src/store/file/store.ts';
import { migrate } from '../../src/store/migrate.ts';
import { memoryStore } from '../../src/testing/index.ts';
import { DAY, eventually, HOUR, latch, MINUTE, scratchSite } from '../support/site.mjs';

const mails = (count) => Array.from({ length: count }, (_, args) => ({ handler: 'mail', args }));

function mailingSite(t, limit, more = {}) {
  const site = scratchSite(t);
  const sent = [];
  const handlers = {
    mail: ({ args }) => void sent.push(args),
    other: () => void sent.push('other'),
  };
  const start = (options) => site.start({ handlers, limits: { mail: limit }, ...more, ...options });
  return { site, sent, start };
}

test('a rate holds through quiet spells, restarts and a move to another store', async (t) => {
  const { site, sent, start } = mailingSite(t, { rate: '100/1h' });
  const first = start();
  await first.enqueueMany(mails(1000));
  await first.runDue();
  await first.enqueue({ handler: 'other', wait: true });
  assert.deepEqual(sent.splice(0), [...Array(100).keys(), 'other']);
  await site.runAt(site.now + 3 * DAY, first);
  await first.close();
  const store = memoryStore();
  await migrate(fileStore(site.stateDir), store);
  const next = start({ store });
  await site.runAt(site.now + HOUR - 1, next);
  assert.equal(sent.length, 100);
  await site.runAt(site.now + 1, next);
  assert.equal(sent.length, 200);
});

test('waiting for a rate is no problem, and waiting for a visitor after it is', async (t) => {
  const { site, start } = mailingSite(t, { rate: '2/h' });
  const cron = start();
  await cron.enqueueMany(mails(50));
  for (let hour = 0; hour < 3; hour++) await site.runAt(site.now + HOUR, cron);
  await cron.close();
  const errors = async () =>
    (await site.start({ guest: true }).health()).problems.filter(({ level }) => level === 'error');
  site.now += 69 * MINUTE;
  assert.deepEqual(await errors(), []);
  site.now += 5 * MINUTE;
  assert.match((await errors())[0].message, /Tasks are overdue: .* 14 minutes/);
});

test('a queue that waits for its rate costs an idle process no claim', async (t) => {
  const inner = memoryStore();
  let claims = 0;
  const connect = async (member) => {
    const connection = await inner.connect(member);
    const handOver = connection.handOver.bind(connection);
    connection.handOver = (...args) => ++claims && handOver(...args);
    return connection;
  };
  const { site, start } = mailingSite(t, { rate: '1/1h' }, { store: { connect } });
  const cron = start();
  await cron.enqueueMany(mails(10));
  await cron.runDue();
  claims = 0;
  for (let visit = 0; visit < 20; visit++) await site.runAt(site.now + MINUTE, cron);
  assert.deepEqual([claims, cron.gate.admits()], [0, false]);
});

test('limited tasks go on with no visitor, and two processes share one rate', async (t) => {
  const site = scratchSite(t);
  const times = [];
  const options = {
    now: undefined,
    handlers: { mail: () => void times.push(Date.now()) },
    limits: { mail: { rate: '3/400ms' } },
  };
  const [a, b] = [site.start(options), site.start(options)];
  await Promise.all([a.ready(), b.ready()]);
  const begin = Date.now();
  await Promise.all([a.enqueueMany(mails(5)), b.enqueueMany(mails(5))]);
  await eventually(() => times.length === 10);
  for (const [index, time] of times.entries())
    assert.ok(time - begin >= Math.floor(index / 3) * 400);
});

test('concurrency holds over processes, and one takes over when the other has closed', async (t) => {
  const site = scratchSite(t);
  let [running, most, done] = [0, 0, 0];
  const go = latch();
  const mail = async () => {
    most = Math.max(most, ++running);
    await go;
    await setTimeout(2);
    running--;
    done++;
  };
  const options = { handlers: { mail, other() {} }, limits: { mail: { concurrency: 2 } } };
  const [a, b] = [site.start(options), site.start(options)];
  await a.enqueueMany(mails(20));
  await eventually(() => running === 2);
  await b.runDue();
  assert.equal((await b.enqueue({ handler: 'other', wait: true })).status, 'succeeded');
  await Promise.all([a.close(), go.resolve()]);
  await eventually(() => done === 20);
  assert.equal(most, 2);
});

for (const [cause, more, limits] of [
  ['limit', {}, { mail: { concurrency: 1 } }],
  ['group', { group: 'g' }, {}],
]) {
  test(`a task behind another process's ${cause} starts with no trigger once that has closed`, async (t) => {
    const site = scratchSite(t);
    const go = latch();
    let started = 0;
    const options = { handlers: { mail: () => ++started && go }, limits };
    const [a, b] = [site.start(options), site.start(options)];
    await b.ready();
    await a.enqueue({ handler: 'mail', ...more });
    await eventually(() => started === 1);
    await b.enqueue({ handler: 'mail', ...more });
    await setTimeout(50);
    await Promise.all([a.close(), go.resolve()]);
    await eventually(() => started === 2);
    assert.deepEqual((await b.health()).problems, []);
  });
}

for (const concurrency of [1, 2]) {
  for (const [pace, work] of [
    ['at once', () => {}],
    ['later', () => setTimeout(2)],
  ]) {
    test(`one trigger drains tasks that end ${pace}, under a concurrency of ${concurrency}`, async (t) => {
      const limits = { mail: { concurrency } };
      const cron = scratchSite(t).start({ handlers: { mail: work }, limits });
      await cron.enqueueMany(mails(8));
      await cron.runDue();
      assert.deepEqual(await cron.tasks(), []);
    });
  }
}

test('a limited queue goes on if a run ends while a claim is finding its limit full', async (t) => {
  const memory = memoryStore();
  const go = latch();
  let started = 0;
  const connect = async (member) => {
    const connection = await memory.connect(member);
    const handOver = connection.handOver.bind(connection);
    connection.handOver = async (ends, want) => {
      const answer = await handOver(ends, want);
      if (started === 1 && want && answer.claimed.length === 0) {
        go.resolve();
        await setTimeout(20);
      }
      return answer;
    };
    return connection;
  };
  const handlers = { mail: () => ++started && go };
  const limits = { mail: { concurrency: 1 } };
  const cron = scratchSite(t).start({ handlers, limits, store: { connect } });
  await cron.enqueueMany(mails(2));
  await eventually(() => started === 1);
  await cron.enqueue({ handler: 'mail' });
  await eventually(() => started === 3, 'the other two tasks', 10_000);
  assert.deepEqual((await cron.health()).problems, []);
});

test('a task that waits for one which its own limit keeps from starting is refused', async (t) => {
  const mail = ({ args, enqueue }) => args && enqueue({ handler: 'mail', wait: true });
  const cron = scratchSite(t).start({ handlers: { mail }, limits: { mail: { concurrency: 1 } } });
  assert.match(
    (await cron.enqueue({ handler: 'mail', args: 1, wait: true })).error,
    /concurrency limit/,
  );
});

test('a limit that is mistyped is refused at once', () => {
  const make = (limits) => createCron({ handlers: { mail() {} }, limits });
  for (const rate of ['100/1h', '5/s', '10 / 15 min', '1/day', '2/30seconds'])
    make({ mail: { rate } });
  for (const rate of [100, '100', '0/1h', '1/0s', '100/1M', '1.5/s', '/h', '100 per hour']) {
    assert.throws(() => make({ mail: { rate } }), /"limits.mail.rate" must be a count and a time/);
  }
  assert.throws(
    () => make({ mial: {} }),
    /"mial", which is not in "handlers". Did you mean "mail"/,
  );
  assert.throws(() => make({ mail: { concurrency: 0 } }), /"limits.mail.concurrency" must be/);
  assert.throws(() => make({ mail: { rates: '1/s' } }), /Unknown option "limits.mail.rates"/);
  assert.throws(() => make({ mail: '1/s' }), /"limits.mail" must be \{ concurrency, rate \}/);
});

test('a place that a run frees is taken with no further trigger', async (t) => {
  let runs = 0;
  const cron = scratchSite(t).start({
    handlers: { mail: async () => void runs++ },
    limits: { mail: { concurrency: 1 } },
    concurrency: 1,
  });
  await cron.enqueueMany(Array(50).fill({ handler: 'mail' }));
  await eventually(() => runs === 50);
});
