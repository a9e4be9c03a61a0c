import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { createCron } from '../../src/index.ts';
import { memoryStore, testSite } from '../../src/testing/index.ts';
import { ENTRY } from '../support/child.mjs';
import { at, DAY, eventually, HOUR, latch, MINUTE, scratchSite } from '../support/site.mjs';

/** A site with one job, which throws `shop.error` if that is set, and a handler for alerts. */
function shopSite(t, schedule = '0 * * * *') {
  const shop = Object.assign(scratchSite(t), { error: 'no database', alerts: [] });
  const run = () => {
    if (shop.error) throw new Error(shop.error);
  };
  const alerts = { handler: ({ args }) => void shop.alerts.push(args) };
  shop.open = (more) => shop.start({ jobs: [{ id: 'bill', schedule, run }], alerts, ...more });
  /** One visit to a process that is then stopped. */
  shop.visit = async (when, more) => {
    const cron = shop.open(more);
    await shop.runAt(when, cron);
    await cron.close();
  };
  shop.told = () => shop.alerts.splice(0).map(({ state, problem }) => `${state} ${problem.kind}`);
  return shop;
}

async function webhook(t) {
  const hook = { status: 200, received: [] };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (hook.status === 200) hook.received.push({ request, body });
    response.writeHead(hook.status, { location: '/elsewhere' }).end(request.url);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  hook.url = `http://127.0.0.1:${server.address().port}/hooks/s3cr3t`;
  return hook;
}

test('a problem is told when it begins and when it ends, though each visit has a new process', async (t) => {
  const shop = shopSite(t);
  shop.write('package.json', '{ "name": "shop" }');
  await shop.visit('12:30');
  await shop.visit('13:00');
  const [{ text, problem, ...rest }] = shop.alerts;
  assert.match(text, /^\[shop\] Job "bill" .*no database/);
  assert.deepEqual(rest, { site: 'shop', state: 'began' });
  assert.equal(problem.jobId, 'bill');
  assert.deepEqual(shop.told(), ['began failing']);

  shop.error = 'another message';
  await shop.visit('14:00');
  assert.deepEqual(shop.told(), []);
  shop.error = null;
  await shop.visit('15:00');
  assert.match(shop.alerts[0].text, /^\[shop\] Ended: Job "bill"/);
  assert.deepEqual(shop.told(), ['ended failing']);
});

test('a task that has failed for good is told, until it is retried or cancelled', async (t) => {
  const shop = shopSite(t, '@yearly');
  const handlers = { mail: () => assert.fail('no server') };
  const cron = shop.open({ handlers });
  await cron.enqueue({ handler: 'mail', retries: 1 });
  await cron.runDue();
  assert.deepEqual([shop.told(), (await cron.health()).ok], [[], true]);
  await shop.runAt(shop.now + MINUTE, cron);
  assert.match(shop.alerts[0].text, /1 task has failed for good/);
  assert.deepEqual([shop.told(), (await cron.health()).ok], [['began queue'], false]);
  await cron.cancelTasks({ state: 'failed' });
  await shop.runAt(shop.now + MINUTE, cron);
  assert.deepEqual([shop.told(), (await cron.health()).ok], [['ended queue'], true]);
});

test('a job that was overdue only until this visit raises nothing', async (t) => {
  const shop = shopSite(t);
  shop.error = null;
  await shop.visit('12:30');
  await shop.visit(at('12:30') + DAY);
  assert.deepEqual(shop.told(), []);
});

test('a failure of runNow is told with no trigger, and a job that awaits a visit is not', async (t) => {
  const shop = shopSite(t);
  const cron = shop.open();
  await cron.schedule({ id: 'other', schedule: '0 * * * *', persist: false, run() {} });
  await cron.runDue();
  shop.now += 5 * HOUR;
  await cron.runNow('bill');
  await eventually(() => shop.alerts.length > 0);
  assert.deepEqual(shop.told(), ['began failing']);
});

test('a failure just before the process stops is told at the next visit', async (t) => {
  const shop = shopSite(t);
  const cron = shop.open();
  await cron.runDue();
  await cron.runNow('bill');
  await cron.close();
  await shop.visit('12:31');
  assert.deepEqual(shop.told(), ['began failing']);
});

test('a failure is told while other work goes on', async (t) => {
  const shop = shopSite(t);
  const held = latch();
  const cron = shop.open({ handlers: { long: () => held } });
  await cron.ready();
  await cron.enqueue({ handler: 'long' });
  const done = shop.runAt('13:00', cron);
  await eventually(() => shop.alerts.length > 0);
  held.resolve();
  await done;
  assert.deepEqual(shop.told(), ['began failing']);
});

test('the idle cache sleeps neither through new alerts nor through a held end', async (t) => {
  const shop = shopSite(t, '0 0 1 1 *');
  const runNow = async (error, more) => {
    shop.error = error;
    const cron = shop.open(more);
    await cron.runNow('bill');
    await cron.runDue();
    await cron.close();
  };
  await runNow('broken', { alerts: undefined });
  await shop.visit('12:31');
  assert.deepEqual(shop.told(), ['began failing']);
  for (const error of [null, 'broken', null]) await runNow(error);
  await shop.visit('13:30');
  assert.deepEqual(shop.told(), ['ended failing', 'began failing']);
  await shop.visit('13:31');
  assert.deepEqual(shop.told(), ['ended failing']);
  const { dueAt } = JSON.parse(readFileSync(join(shop.stateDir, 'idle.json'), 'utf8'));
  assert.ok(dueAt > shop.now + DAY, 'with nothing held back, the next process may sleep');
});

test('idle triggers read health once a minute, and never without alerts', async (t) => {
  for (const [more, expected] of [
    [{}, 2],
    [{ alerts: undefined }, 0],
  ]) {
    const shop = shopSite(t);
    let inspections = 0;
    const connect = async (member) => {
      const connection = await memoryStore().connect(member);
      const inspect = connection.inspect.bind(connection);
      connection.inspect = () => {
        inspections++;
        return inspect();
      };
      return connection;
    };
    const cron = shop.open({ store: { connect }, ...more });
    for (let second = 0; second < 120; second++) await shop.runAt(shop.now + 1000, cron);
    assert.equal(inspections, expected);
  }
});

test('a job that flaps all day sends few, and keeps no other job’s alert back', async (t) => {
  const shop = shopSite(t, '* * * * *');
  const cron = shop.open({ store: memoryStore() });
  await cron.ready();
  for (let minute = 0; minute < 24 * 60; minute++) {
    shop.error = minute % 2 ? null : 'flap';
    await shop.runAt(shop.now + MINUTE, cron);
  }
  assert.equal(shop.told().length, 9);
  const run = () => assert.fail('new');
  await cron.schedule({ id: 'other', schedule: '* * * * *', persist: false, run });
  await shop.runAt(shop.now + MINUTE, cron);
  assert.equal(shop.alerts[0].problem.jobId, 'other');
});

test('a hundred jobs that fail together are one message', async (t) => {
  const shop = shopSite(t);
  const run = () => assert.ok(!shop.error, 'down');
  const jobs = Array.from({ length: 100 }, (_, i) => ({ id: `j${i}`, schedule: '0 * * * *', run }));
  await shop.visit('12:30', { jobs });
  await shop.visit('13:00', { jobs });
  assert.match(shop.alerts[0].text, /100 problems:(\n- Job "j\d+" .*){3}\nand 97 more\.$/);
  shop.error = null;
  await shop.visit('14:00', { jobs });
  assert.deepEqual(shop.told(), ['began failing', 'ended failing']);
});

test('alerts go out after a trigger’s budget is spent, and its backlog stays', async (t) => {
  const shop = shopSite(t);
  const handlers = { slow: () => new Promise((done) => setTimeout(done, 100)) };
  const adder = shop.open({ handlers, execute: false });
  await adder.ready();
  for (let i = 0; i < 100; i++) await adder.enqueue({ handler: 'slow' });
  const cron = shop.open({ handlers, concurrency: 2 });
  await cron.ready();
  shop.now = at('13:00');
  await cron.gate.trigger('beacon', 300);
  assert.deepEqual(shop.told(), ['began failing']);
  assert.ok((await cron.status()).tasks.waiting > 50);
});

test('a URL gets JSON, in order after an outage, and is neither stored nor shown', async (t) => {
  const [shop, hook] = [shopSite(t), await webhook(t)];
  const cron = shop.open({ alerts: { url: hook.url } });
  await cron.ready();
  hook.status = 302;
  await shop.runAt('13:00', cron);
  shop.error = null;
  await shop.runAt('14:00', cron);
  const shown = JSON.stringify([await cron.tasks(), await cron.runs(), shop.logged]);
  assert.match(shown, /alerts.url\\" answered 302/);
  const files = readdirSync(shop.stateDir, { withFileTypes: true }).filter((each) => each.isFile());
  const stored = files.map(({ name }) => readFileSync(join(shop.stateDir, name), 'utf8'));
  assert.doesNotMatch(shown + stored, /s3cr3t|127\.0\.0\.1/);
  assert.deepEqual((await cron.status()).handlers, []);

  hook.status = 200;
  await shop.runAt('14:30', cron);
  assert.deepEqual(
    hook.received.map(({ body }) => body.state),
    ['began', 'ended'],
  );
  const [{ request, body }] = hook.received;
  assert.deepEqual(Object.keys(body), ['text', 'site', 'state', 'problem']);
  assert.equal(`${request.method} ${request.headers['content-type']}`, 'POST application/json');
});

test('a failing alert raises no other, holds up no other channel, and is listed as failed', async (t) => {
  const [shop, hook] = [shopSite(t), await webhook(t)];
  const handlers = { page: () => assert.fail('no pager') };
  const cron = shop.open({ handlers, alerts: { url: hook.url, handler: 'page' } });
  await cron.ready();
  await shop.runAt('13:00', cron);
  shop.error = null;
  await cron.runNow('bill');
  // The end now waits behind a beginning whose retries are ever further apart.
  for (let visit = 0; visit < 12; visit++) await shop.runAt(shop.now + 3 * MINUTE, cron);
  for (let visit = 0; visit < 16; visit++) await shop.runAt(shop.now + 8 * HOUR, cron);
  assert.deepEqual(
    hook.received.map(({ body }) => `${body.state} ${body.problem.kind}`),
    ['began failing', 'ended failing'],
  );
  assert.deepEqual(
    (await cron.tasks()).map(({ state, description, error }) => [state, description, error]),
    Array(2).fill(['failed', 'Alert by handler', 'no pager']),
  );
  assert.ok((await cron.health()).problems.some(({ kind }) => kind === 'queue'));
});

test('an alert holds no secret from an error, and no output of a command', async (t) => {
  const shop = shopSite(t);
  const printing = 'console.error("row 7: Ann Smith"); process.exit(3)';
  shop.error = 'cannot reach postgres://shop:hunter2@db/shop';
  const cron = shop.open();
  await cron.schedule({
    id: 'dump',
    schedule: '0 * * * *',
    command: [process.execPath, '-e', printing],
  });
  await shop.runAt('13:00', cron);
  const sent = JSON.stringify(shop.alerts);
  assert.match(sent, /postgres:\/\/\*\*\*@db\/shop/);
  assert.match(sent, /exited with code 3/);
  assert.doesNotMatch(sent, /hunter2|Ann Smith/);
});

test('a bad option is said clearly, and through the channels that work', async (t) => {
  assert.throws(() => createCron({ alerts: 'me@example.com' }), /must be \{ email, url, handler/);
  assert.throws(() => createCron({ alerts: { mail: 'x' } }), /"alerts.mail". Did you mean "email"/);
  assert.throws(() => createCron({ alerts: { handler: 1 } }), /a name or a function/);
  const shop = shopSite(t);
  const handlers = { page: ({ args }) => void shop.alerts.push(args) };
  for (const [alerts, expected] of [
    [{ email: 'a@example.com\nBcc: b@example.com' }, /"alerts.email" must be addresses/],
    [{ url: 'chat.example.com/s3cr3t' }, /"alerts.url" must be a valid address/],
    [{ handler: 'pager' }, /"pager", which is not in "handlers". Did you mean "page"/],
  ]) {
    const { ok, problems } = await shop.open({ handlers, alerts }).health();
    assert.equal(ok, false);
    assert.match(problems[0].message, expected);
  }
  await shop.visit('12:31', { handlers, alerts: { url: 'nonsense', handler: 'page' } });
  assert.deepEqual(shop.told(), ['began definition']);
});

test('the testing kit collects alerts, and posts none', async (t) => {
  const hook = await webhook(t);
  const site = await testSite({
    jobs: [{ id: 'bill', schedule: '0 * * * *', run: () => assert.fail('no database') }],
    alerts: { url: hook.url },
    logger: { error() {} },
  });
  t.after(() => site.close());
  await site.advance('1h').visit();
  await site.cron.disable('bill');
  await site.visit();
  assert.deepEqual(
    site.alerts.map(({ state }) => state),
    ['began', 'ended'],
  );
  assert.deepEqual(hook.received, []);
});

test('run --due with a config sends before it exits, and a listing sends nothing', (t) => {
  const site = scratchSite(t);
  site.write(
    'visitcron.config.cjs',
    `module.exports = require(${JSON.stringify(ENTRY)}).createCron({
      stateDir: ${JSON.stringify(site.stateDir)},
      jobs: [{ id: 'bill', schedule: '0 0 1 1 *', run() { throw new Error('down'); } }],
      alerts: { handler: ({ args }) => console.error('ALERT', args.state) },
    });`,
  );
  const alertsOf = (...args) => {
    const cli = join(ENTRY, '../cli.js');
    const how = { cwd: site.root, encoding: 'utf8' };
    const { stdout, stderr } = spawnSync(process.execPath, [cli, ...args], how);
    assert.match(stdout, /bill|Alert by handler|Nothing/, stderr);
    return stderr.match(/ALERT \w+/g);
  };
  alertsOf('run', 'bill');
  assert.equal(alertsOf('list'), null);
  assert.deepEqual(alertsOf('run', '--due'), ['ALERT began']);
  assert.equal(alertsOf('run', '--due'), null);
});

test('old receipts are forgotten', async (t) => {
  const [shop, store] = [shopSite(t), memoryStore()];
  const cron = shop.open({ store });
  await cron.ready();
  for (let day = 0; day < 80; day++) {
    shop.error = day % 2 ? null : 'down';
    await shop.runAt(shop.now + DAY, cron);
  }
  assert.equal(shop.told().length, 80);
  const connection = await store.connect({ id: 'reader' });
  assert.equal((await connection.receipts()).length, 51);
  await connection.close();
});

for (const [does, middleware] of Object.entries({
  throws: () => Promise.reject(new Error('no database')),
  skips: (run, next) => run.jobId && next(),
})) {
  test(`an alert goes out though the site's middleware ${does}`, async (t) => {
    const shop = shopSite(t);
    const cron = shop.open().use(middleware);
    await cron.runDue();
    await shop.runAt('13:00', cron);
    assert.deepEqual(shop.told(), ['began failing']);
  });
}

test('an alert that a broken handler held goes to its successor, and is no problem meanwhile', async (t) => {
  const shop = shopSite(t, '0 13 * * *');
  const chat = () => Promise.reject(new Error('down'));
  await shop.visit('12:30');
  await shop.visit('13:00', { handlers: { chat }, alerts: { handler: 'chat' } });
  shop.now = at('15:00');
  const without = shop.open({ alerts: undefined });
  assert.deepEqual(
    (await without.health()).problems.map(({ kind }) => kind),
    ['failing'],
  );
  await without.close();
  await shop.visit('15:00');
  assert.deepEqual(shop.told(), ['began failing']);
});

test('the alert about a site with nothing to run does not count as its work', async (t) => {
  const shop = shopSite(t);
  for (const time of ['12:30', '14:00', '16:00']) await shop.visit(time, { jobs: [] });
  assert.deepEqual(shop.told(), ['began definition']);
});
