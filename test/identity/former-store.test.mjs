import assert from 'node:assert/strict';
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { client } from '../admin/client.mjs';
import { cliSite } from '../cli/support.mjs';
import { at, DAY, eventually, hhmm, latch, notingJob } from '../support/site.mjs';
import { LATER, scratchHost, taskIds } from './host.mjs';

const kindsAt = async (host, folder) => (await host.problemsOf(folder)).map(({ kind }) => kind);

/** A site in "old" that has left a task, and its copy in "new", which has not started yet. */
async function movedSite(t, site) {
  const host = scratchHost(t, site);
  await host.leaveTask(host.deploy('old'));
  host.deploy('new');
  return Object.assign(host, { former: await host.storeOf('old') });
}

test('work left in a former store is an error until it is dismissed, through restarts', async (t) => {
  const host = await movedSite(t);
  await host.leaveTask('new', 'own');
  const [{ level, file, message }] = await host.problemsOf('new');
  assert.deepEqual([level, file, host.logged.length], ['error', host.former, 1]);
  assert.match(message, /holds 1 task/);
  assert.deepEqual(await host.once('new', (cron) => cron.dismissStore()), [host.former]);
  assert.deepEqual(await kindsAt(host, 'new'), []);
  await assert.rejects(host.open('new').takeOverStore(), { code: 'unknown' });
  assert.deepEqual(await host.once('old', taskIds), ['left']);
});

test('a former store is not reported until it would owe something', async (t) => {
  const host = scratchHost(t);
  await host.storeOf(host.deploy('old'), { jobs: [notingJob('bill', '@daily')] });
  assert.deepEqual(await kindsAt(host, host.deploy('new')), []);
  host.now += DAY;
  assert.deepEqual(await kindsAt(host, 'new'), ['moved']);
});

test('one visit to a sleeping production site ends the advice, and it cannot be taken', async (t) => {
  const host = await movedSite(t);
  const visit = () => host.once('old', (cron) => cron.runDue());
  await visit();
  assert.deepEqual(await kindsAt(host, 'new'), ['moved']);
  await sleep(10);
  await visit();
  assert.deepEqual(await kindsAt(host, 'new'), []);
  await assert.rejects(host.open('new').takeOverStore(host.former), { code: 'unknown' });
});

test('an old process that overlaps the move hides its store only for a while', async (t) => {
  const host = await movedSite(t);
  const old = host.open('old');
  await old.ready();
  assert.deepEqual(await kindsAt(host, 'new'), []);
  await sleep(10);
  await old.enqueue({ handler: 'mail', runAt: LATER });
  await old.close();
  assert.deepEqual(await kindsAt(host, 'new'), []);
  const past = new Date(Date.now() - 2 * DAY);
  for (const name of readdirSync(host.former)) utimesSync(join(host.former, name), past, past);
  assert.deepEqual(await kindsAt(host, 'new'), ['moved']);
});

test('of several former stores, one has to be named, and only one site gets it', async (t) => {
  const host = await movedSite(t);
  await host.leaveTask(host.deploy('older'), 'earlier');
  const [cron, rival] = [host.open('new'), host.open(host.deploy('rival'))];
  await Promise.all([cron.ready(), rival.ready()]);
  await assert.rejects(cron.takeOverStore(), /several/);
  await assert.rejects(cron.takeOverStore(host.root), { code: 'unknown' });
  await cron.takeOverStore(host.former);
  await assert.rejects(rival.takeOverStore(host.former), { code: 'unknown' });
  assert.deepEqual([await taskIds(cron), await taskIds(rival)], [['left'], []]);
});

test('taking over keeps the tasks of both stores, in whatever state', async (t) => {
  const host = scratchHost(t);
  const ran = [];
  const handlers = { mail: ({ args }) => void ran.push(args), fail: () => assert.fail('no') };
  const mail = (cron, id, args) => cron.enqueue({ handler: 'mail', id, args });
  const old = host.open(host.deploy('old'), { handlers, queue: { sizeLimit: 2 } });
  await old.enqueue({ handler: 'fail', id: 'failed', wait: true });
  await old.pause();
  for (const id of ['same', 'clash', 'spilled']) await mail(old, id, `old ${id}`);
  await old.close();
  const cron = host.open(host.deploy('new'), { handlers, execute: false });
  await mail(cron, 'same', 'old same');
  await mail(cron, 'clash', 'new clash');

  const { from, keptIn, tasks } = await cron.takeOverStore();
  assert.deepEqual([existsSync(from), existsSync(keptIn), tasks], [false, true, 4]);
  assert.equal((await cron.status()).paused, true);
  await cron.resume();
  await host.open('new', { handlers }).runDue();
  assert.deepEqual(ran.sort(), ['new clash', 'old clash', 'old same', 'old spilled']);
  const [failed] = await cron.tasks();
  assert.deepEqual([failed.id, failed.state, failed.error], ['failed', 'failed', 'no']);
  assert.equal((await cron.runs()).at(-1).id, 'failed');
});

test('taking over keeps toggles, edits and stored jobs, and the later choice wins', async (t) => {
  const host = scratchHost(t);
  const jobs = ['off', 'both', 'edited'].map((id) => notingJob(id, '@daily'));
  const says = (text) => ({ 'j.cjs': `module.exports = ({ log }) => log('${text}');` });
  const old = host.open(host.deploy('old', 'shop', says('old')), { jobs });
  for (const id of ['off', 'both']) await old.disable(id);
  await old.edit('edited', { schedule: '0 5 * * *', retries: 1 });
  await old.schedule({ id: 'made', module: 'j.cjs', schedule: '@yearly' });
  await old.close();
  const cron = host.open(host.deploy('new', 'shop', says('new')), { jobs });
  await cron.enable('both');
  await cron.edit('edited', { retries: 2 });

  await cron.takeOverStore();
  const [off, both, edited] = await Promise.all(jobs.map(({ id }) => cron.job(id)));
  assert.deepEqual([off.enabled, both.enabled], [false, true]);
  assert.deepEqual([hhmm(edited.nextRunAt), edited.retries], ['05:00', 2]);
  assert.equal((await cron.runNow('made')).output, 'new');
  assert.deepEqual((await cron.health()).problems, []);
});

for (const [catchUp, visits, expected] of [
  ['all', [], ['13:00', '14:00', '15:00', '18:00']],
  ['all', ['16:00', '17:00'], ['13:00', '16:00', '17:00', '14:00', '15:00', '18:00']],
  ['once', [], ['13:00', '15:00', '18:00']],
  ['once', ['16:00', '17:00'], ['13:00', '16:00', '17:00', '18:00']],
]) {
  test(`with catchUp ${catchUp} and ${visits.length} runs since the move, no slot is lost or repeated`, async (t) => {
    const host = scratchHost(t);
    const jobs = [notingJob('bill', '@hourly', { catchUp })];
    const old = host.open(host.deploy('old'), { jobs });
    await old.ready();
    await host.runAt('13:00', old);
    await old.close();
    host.now = at('15:30');
    const cron = host.open(host.deploy('new'), { jobs });
    await cron.ready();
    for (const time of visits) await host.runAt(time, cron);
    await host.once('new', (other) => other.takeOverStore(), { jobs });
    await cron.runDue();
    await host.runAt('18:00', cron);
    const between = visits.length === 0 && catchUp === 'all' ? ['16:00', '17:00'] : [];
    assert.deepEqual(jobs[0].run.slots, expected.toSpliced(-1, 0, ...between));
    const history = (await cron.runs()).map(({ scheduledAt }) => hhmm(scheduledAt));
    assert.deepEqual(history.reverse(), jobs[0].run.slots);
  });
}

for (const order of [[0], [0, 1], [1, 0]]) {
  test(`after two moves, taking over stores ${order} repeats no slot that either ran`, async (t) => {
    const host = scratchHost(t);
    const jobs = [notingJob('bill', '@hourly', { catchUp: 'all' })];
    const stores = [];
    for (const [folder, from, to] of [
      ['first', '12:30', '13:00'],
      ['second', '14:30', '16:00'],
    ]) {
      host.now = at(from);
      stores.push(await host.storeOf(host.deploy(folder), { jobs }));
      await host.once(folder, (cron) => host.runAt(to, cron), { jobs });
    }
    host.now = at('17:30');
    const cron = host.open(host.deploy('third'), { jobs });
    for (const index of order) await cron.takeOverStore(stores[index]);
    await host.runAt('18:00', cron);
    const ofSecond = order.includes(1) ? ['17:00'] : [];
    assert.deepEqual(jobs[0].run.slots, ['13:00', '15:00', '16:00', '14:00', ...ofSecond, '18:00']);
  });
}

test("the runs of an abandoned staging copy do not stand in for production's", async (t) => {
  const host = scratchHost(t);
  const [jobs, rehearsed] = [1, 2].map(() => [notingJob('bill', '@hourly', { catchUp: 'all' })]);
  const former = await host.storeOf(host.deploy('old'), { jobs });
  await host.storeOf(host.deploy('staging'), { jobs: rehearsed });
  await host.once('old', (cron) => host.runAt('13:00', cron), { jobs });
  await host.once('staging', (cron) => host.runAt('14:30', cron), { jobs: rehearsed });
  const cron = host.open(host.deploy('new'), { jobs });
  await cron.takeOverStore(former);
  await cron.runDue();
  assert.deepEqual(jobs[0].run.slots, ['13:00', '14:00']);
});

test('a run that is under way during the takeover ends once, and the missed slot follows', async (t) => {
  const host = scratchHost(t);
  const [slots, started, release] = [[], latch(), latch()];
  const run = ({ scheduledAt }) => {
    started.resolve(slots.push(hhmm(scheduledAt)));
    return release;
  };
  const jobs = [{ id: 'bill', schedule: '@hourly', catchUp: 'all', run }];
  await host.storeOf(host.deploy('old'), { jobs });
  host.now = at('13:30');
  const cron = host.open(host.deploy('new'), { jobs });
  await cron.ready();
  const running = host.runAt('14:00', cron);
  await started;
  await host.once('new', (other) => other.takeOverStore(), { jobs });
  release.resolve();
  await running;
  await cron.runDue();
  assert.deepEqual(slots, ['14:00', '13:00']);
});

test('random times are those of the former store again, in every process', async (t) => {
  const host = scratchHost(t);
  const job = (name) =>
    `<cronjob name="${name}"><classname>wcf\\mail</classname><expression type="random">@daily</expression></cronjob>`;
  const files = { 'cronjobs.xml': `<data><import>${[...'abc'].map(job).join('')}</import></data>` };
  const times = async (cron) => (await cron.jobs()).map(({ schedule }) => schedule);
  const before = await host.once(host.deploy('old', 'shop', files), times);
  await host.leaveTask('old');
  const cron = host.open(host.deploy('new', 'shop', files));
  assert.notDeepEqual(await times(cron), before);
  await host.once('new', (other) => other.takeOverStore());
  assert.deepEqual(await times(cron), before);
});

test('a takeover that is killed while the site runs can be repeated, and each task runs once', async (t) => {
  const host = await movedSite(t, cliSite(t));
  const ids = Array.from({ length: 6000 }, (_, index) => `t${index}`);
  const add = (cron) => Promise.all(ids.map((id) => cron.enqueue({ handler: 'mail', id })));
  await host.once('old', add, { execute: false });
  const ran = [];
  const cron = host.open('new', { handlers: { mail: ({ id }) => void ran.push(id) } });
  await cron.ready();

  const killed = host.spawn('store', 'take-over', '--root', 'new');
  while ((await cron.tasks({ limit: 1 })).length === 0) await sleep(1);
  killed.child.kill('SIGKILL');
  await killed.ended;
  await cron.runDue();
  assert.ok(ran.length > 0 && ran.length < ids.length, `${ran.length} had been copied`);
  assert.match((await cron.health()).problems[0].message, /has not finished/);

  assert.match(await host.text('store', 'take-over', '--root', 'new'), /6,001 tasks/);
  await cron.runDue();
  assert.deepEqual(ran, ids);
  assert.deepEqual((await cron.health()).problems, []);
});

test('two takeovers at once add nothing twice', async (t) => {
  const host = await movedSite(t);
  const crons = [host.open('new'), host.open('new')];
  const results = await Promise.allSettled(crons.map((cron) => cron.takeOverStore()));
  if (results.every(({ reason }) => reason?.code === 'conflict')) await crons[0].takeOverStore();
  await eventually(async () => (await crons[1].health()).ok);
  assert.deepEqual(await taskIds(crons[1]), ['left']);
});

test('the CLI dismisses a former store, and refuses when there is none', async (t) => {
  const host = await movedSite(t, cliSite(t));
  await host.storeOf('new');
  assert.equal((await host.failure('doctor', '--root', 'new')).problems[0].kind, 'moved');
  const answer = await host.json('store', 'dismiss', host.former, '--root', 'new');
  assert.deepEqual(answer, { dismissed: [host.former] });
  assert.match((await host.failure('store', 'dismiss', '--root', 'new')).error, /no unused former/);
});

for (const [operation, label, left] of [
  ['takeOverStore', 'Take over', ['left']],
  ['dismissStore', 'Dismiss', []],
]) {
  test(`the page has a button "${label}" beside the problem`, async (t) => {
    const host = await movedSite(t);
    const cron = host.open('new');
    const page = client(cron);
    const shown = await page.send('?page=problems');
    assert.match(shown.body, new RegExp(`value="${operation}"[^>]*>Yes, ${label.toLowerCase()}<`));
    const { headers } = await page.post({ do: operation, target: shown.hidden('target') });
    assert.doesNotMatch((await page.send(headers.location)).text, /Needs attention/);
    assert.deepEqual(await taskIds(cron), left);
  });
}

test('a staging copy is not offered the store of a production site that sleeps', async (t) => {
  const host = scratchHost(t);
  const jobs = [notingJob('bill', '@hourly')];
  await host.storeOf(host.deploy('shop'), { jobs });
  host.now += DAY;
  assert.deepEqual(await host.problemsOf(host.deploy('shop-staging'), { jobs }), []);
  const offered = await host.problemsOf(host.deploy('shop-new'), { jobs });
  assert.ok(offered.some(({ kind }) => kind === 'moved'));
});
