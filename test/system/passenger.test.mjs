// The scenarios mostly wait for the host, so they run at the same time, each under its own Apache.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { at, cronjobsXml, HOUR, statuses } from '../support/site.mjs';
import { hostSite } from './support/passenger.mjs';

const IDLE_SECONDS = 8;
const IDLE_MS = IDLE_SECONDS * 1000;
/** Passenger kills a process 60 s after it has told it to stop. */
const OUTLASTS_HOST_MS = IDLE_MS + 62_000;

const count = (length, line) => Array.from({ length }, (_, n) => line(n));

/** A site whose clock the test sets, with an hourly job in XML. */
async function hourlySite(t) {
  const xml = cronjobsXml({ classpath: 'Report.js', execmultiple: 1 });
  const prepare = (site) => site.write('cronjobs.xml', xml);
  const host = await hostSite(t, { idleSeconds: 5, prepare });
  const visitAt = (time, takes) => {
    host.setPlan({ now: at(time), takes });
    return host.visit();
  };
  await visitAt('12:30', 0);
  await host.letGo();
  const guest = host.site.start({ guest: true, root: host.site.folder });
  return { ...host, visitAt, guest, notes: () => host.notes().slice(1) };
}

/** A site on the real clock, with a job whose only slot has passed. No process has started yet. */
async function siteWithDueJob(t, job, { plan, ...hosting } = {}) {
  const jobs = job ? [{ ...job, schedule: { at: '2026-01-05T13:00' } }] : [];
  async function prepare(site) {
    const earlier = site.start({ jobs: jobs.map((one) => ({ ...one, run() {} })) });
    await earlier.ready();
    await earlier.close();
  }
  const usual = { idleSeconds: IDLE_SECONDS, keepAwake: true };
  const host = await hostSite(t, { ...usual, ...hosting, plan: { ...plan, jobs }, prepare });
  const guest = host.site.start({ guest: true, root: host.site.folder, now: undefined });
  const awakeProblems = async () =>
    (await guest.health()).problems.filter(({ kind }) => kind === 'keepAwake');
  /** Waits until the app is let go, which must leave nothing to report. */
  async function assertEnds(notes, processes) {
    await host.letGo();
    assert.deepEqual(host.notes(), notes);
    assert.equal(host.pidsOf('boot').length, processes);
    assert.deepEqual(await awakeProblems(), []);
    t.diagnostic(`${host.pidsOf('beacon').length} beacon requests`);
  }
  return { ...host, guest, awakeProblems, assertEnds };
}

describe('under Passenger', { concurrency: true }, () => {
  test('the idle app is stopped, a job in flight finishes, and the next visit catches up', async (t) => {
    const { visitAt, letGo, noted, notes } = await hourlySite(t);
    const first = await visitAt('13:00', 20_000);
    await letGo();
    assert.deepEqual(notes(), ['start 13:00 1', 'end 13:00 while stopping', 'exit']);
    assert.notEqual(await visitAt('15:01', 0), first);
    await noted('end 15:00');
    const slots = ['start 14:00 1', 'end 14:00', 'start 15:00 1', 'end 15:00'];
    assert.deepEqual(notes().slice(3, 7), slots);
  });

  test("a job that outlasts the host's minute is aborted in time, and tried again", async (t) => {
    const { visitAt, letGo, until, notes, guest } = await hourlySite(t);
    await visitAt('13:00', HOUR);
    // An app that Passenger has to kill notes no exit.
    await letGo();
    assert.match((await guest.runs())[0].error, /shutting down/);
    await visitAt('13:05', 0);
    await until(async () => (await statuses(guest)).includes('succeeded'));
    assert.deepEqual(notes().slice(0, 4), ['start 13:00 1', 'exit', 'start 13:00 2', 'end 13:00']);
  });

  test('without keepAwake, a job that needs ten lives ends over ten visits, and health tells', async (t) => {
    const plan = { rows: 1000, rowsPerLife: 100 };
    const hosting = { keepAwake: false, idleSeconds: 5, plan };
    const host = await siteWithDueJob(t, { id: 'Import', retries: 0 }, hosting);
    const expected = ['prepare'];
    for (let life = 1; life <= 10; life++) {
      await host.visit();
      expected.push(...count(100, (n) => `row ${(life - 1) * 100 + n + 1}`), 'exit');
      if (life === 10) break;
      await host.letGo();
      const [problem] = await host.awakeProblems();
      const times = life === 1 ? '' : ` ${life} times`;
      assert.match(problem.message, new RegExp(`stopped${times} while work was left.*keepAwake`));
      const [{ progress }] = await host.guest.runs();
      assert.deepEqual(progress, { done: life * 100, total: 1000 });
    }
    await host.assertEnds(expected, 10);
    assert.deepEqual(await statuses(host.guest), [...count(9, () => 'suspended'), 'succeeded']);
  });

  describe('with keepAwake, after one visit and until the app is let go', {
    concurrency: true,
  }, () => {
    const longJob = { id: 'Report', timeout: HOUR };

    test('a job with no steps that outlasts the idle time and the minute ends in one attempt', async (t) => {
      const host = await siteWithDueJob(t, longJob, { plan: { takes: OUTLASTS_HOST_MS } });
      await host.visit();
      await host.assertEnds(['start 13:00 1', 'end 13:00', 'exit'], 1);
      assert.deepEqual(await statuses(host.guest), ['succeeded']);
    });

    // Passenger gives a request to the first process with the fewest open ones, and times each
    // process's idleness by itself. It starts a second Node process only if it is told of a limit.
    test('so does one in a process that the host passes over for another', async (t) => {
      const directives = 'PassengerForceMaxConcurrentRequestsPerProcess 1';
      const plan = { takes: OUTLASTS_HOST_MS };
      const host = await siteWithDueJob(t, longJob, { plan, directives });
      const held = host.visit('/hold');
      await host.noted('holding');
      const working = await host.visit();
      await host.noted('start 13:00 1');
      host.open('hold');
      const preferred = await held;
      assert.notEqual(working, preferred);
      await host.letGo();
      assert.deepEqual(host.pidsOf('end 13:00'), [working]);
      assert.deepEqual(await statuses(host.guest), ['succeeded']);
      assert.deepEqual(await host.awakeProblems(), []);
      const [own, others] = [working, preferred].map(
        (pid) => host.pidsOf('beacon').filter((answering) => answering === pid).length,
      );
      assert.ok(
        own > 0 && others > own,
        `${own} beacon requests came to it, ${others} to the other`,
      );
      t.diagnostic(`${own} beacon requests came to it, and ${others} to the other process`);
    });

    test('a queue that is paced by runAt drains', async (t) => {
      // The last gaps are longer than the idle time.
      const mailDelays = [
        ...count(200, (n) => n * 100),
        20_000 + 2 * IDLE_MS,
        20_000 + 4 * IDLE_MS,
      ];
      const host = await siteWithDueJob(t, null, { plan: { mailDelays } });
      await host.visit('/send');
      await host.assertEnds([...mailDelays.map((_, n) => `mail ${n}`), 'exit'], 1);
      assert.deepEqual(await host.guest.tasks(), []);
    });

    test('a run that sleeps between rows ends', async (t) => {
      const pauses = [...count(20, () => 500), 2 * IDLE_MS, 2 * IDLE_MS];
      const host = await siteWithDueJob(t, { id: 'Paced' }, { plan: { pauses } });
      await host.visit();
      await host.assertEnds([...pauses.map((_, n) => `row ${n}`), 'exit'], 1);
      assert.equal((await statuses(host.guest)).at(-1), 'succeeded');
    });

    test('a retry fires', async (t) => {
      const host = await siteWithDueJob(t, { id: 'Flaky', retries: 1, retryDelay: 3 * IDLE_MS });
      await host.visit();
      await host.assertEnds(['start 1', 'start 2', 'exit'], 1);
      assert.deepEqual(await statuses(host.guest), ['failed', 'succeeded']);
    });

    // In these two, the process that the restart itself starts finds the run taken, and is let go.
    // So only the last request of the old process can start the third.
    test('a process that a restart stops in a step has the next one started', async (t) => {
      const host = await siteWithDueJob(t, { id: 'Gated' });
      await host.visit();
      await host.noted('first');
      host.restart();
      await host.noted('exit');
      host.open('first');
      await host.noted('exit', 2);
      await host.letGo();
      assert.deepEqual(host.pidsOf('second'), host.pidsOf('boot').slice(2));
      assert.deepEqual([host.pidsOf('first').length, host.pidsOf('boot').length], [1, 3]);
      assert.deepEqual(await statuses(host.guest), ['suspended', 'succeeded']);
    });

    test('so has one whose job ignores its signal', async (t) => {
      const host = await siteWithDueJob(t, { id: 'Deaf', timeout: HOUR });
      await host.visit();
      await host.noted('start 1');
      host.restart();
      await host.assertEnds(['start 1', 'exit', 'exit', 'start 2', 'exit'], 3);
      assert.deepEqual(await statuses(host.guest), ['interrupted', 'succeeded']);
    });
  });
});
