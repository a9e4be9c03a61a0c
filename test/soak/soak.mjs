import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileStore } from '../../src/tools.ts';
import { evidenceReader, evidenceWriter } from './evidence.mjs';
import { Fleet } from './fleet.mjs';
import { Judge } from './judge.mjs';
import { deadlyTask, dropFile, lastOrders, makeOrder, plantStaleLock } from './load.mjs';
import { RISKY_MOMENTS } from './resumable.mjs';
import {
  jobId,
  noteFailure,
  openSite,
  RESUMABLE,
  SLOT_MS,
  START,
  seededRandom,
  siteRoot,
  slotKey,
} from './site.mjs';

/** Longer than a lease. What has not run after so long with no sign of work is lost. */
const SILENCE_MS = 20_000;
/** Enough through the journal that even a short soak meets compactions. */
const JOURNAL_BYTES = 16_000_000;

/**
 * Runs the soak and gives the judge's verdict. With a `database`, as `describe()` gives it, the
 * processes are two hosts with a folder each.
 */
export async function soak(wanted, report = () => {}) {
  const { slots, tasks, files, kills, processes, seed, database, mutation } = wanted;
  const folder = mkdtempSync(join(tmpdir(), 'visitcron-soak-'));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', remove);
  const jobs = Math.min(50, Math.ceil(slots / 100));
  const resumables = slots / RESUMABLE.slots + tasks / RESUMABLE.tasks;
  const plan = {
    folder,
    evidence: join(folder, 'evidence.log'),
    jobs,
    slotsPerJob: Math.ceil(slots / jobs),
    sites: database ? Math.min(2, processes) : 1,
    padding: database ? 0 : Math.min(50_000, Math.round(JOURNAL_BYTES / Math.max(1, tasks))),
    pickupRisk: Math.min(0.05, kills / 10 / (1 + files + tasks / 2)),
    // A third of the kills are aimed at resumable runs.
    stepRisk: Math.min(0.05, kills / 3 / (resumables * RISKY_MOMENTS)),
    ...{ processes, seed, database, mutation },
  };
  const random = seededRandom(seed);
  const note = evidenceWriter(plan.evidence);
  const newLines = evidenceReader(plan.evidence);
  const judge = new Judge();
  for (let site = 0; site < plan.sites; site++) mkdirSync(siteRoot(plan, site));
  for (let slot = 0; slot < jobs * plan.slotsPerJob; slot++) {
    judge.expectSlot(slotKey(jobId(slot % jobs), START + Math.floor(slot / jobs) * SLOT_MS));
  }

  const began = performance.now();
  let now = START - 1;
  const owner = await openSite(plan, 0, { run() {}, now: () => now, execute: false });
  const made = { orders: 0, tasks: 0, files: 0, stampedes: 0 };
  let releasedShare = 0;
  let fleet;

  /** A process can die between giving a run up and saying so, and then only the store knows. */
  async function gather() {
    for (const run of await owner.cron.runs({ status: 'failed', limit: 1000 })) {
      noteFailure(run, (event, key) => note(event, 'soak', key));
    }
    return listen();
  }

  /** Gives whether any run has ended since the last call. */
  function listen() {
    let news = false;
    for (const words of newLines()) {
      judge.read(words);
      news ||= words[0] === 'ended';
    }
    for (const lateSave of fleet.ready.size > 0 ? fleet.lateSaves.take(judge) : []) {
      fleet.tell(fleet.pick(Math.random()), { lateSave });
    }
    report({ kills: fleet.deaths, owed: judge.owed.size });
    return news;
  }

  function setClock(time, hunted) {
    now = time;
    note('clock', 'soak', now);
    fleet.tellAll({ now, hunted });
  }

  /** Only a task that has failed for good keeps its saves, for `retryTask`. */
  async function findSavesLeft() {
    const store = owner.store ?? fileStore(join(folder, 'state'));
    const connection = await store.connect({ id: 'soak' });
    for (const { of, id } of await connection.savedRuns()) {
      const [task] = of === 'task' ? await connection.tasks({ id, limit: 1 }) : [];
      if (task?.state !== 'failed') note('leftBehind', 'soak', id);
    }
    await connection.close();
  }

  /** Makes this share of all the work due. */
  function release(share, hunted) {
    releasedShare = share;
    if (!database && random() < 0.3 && plantStaleLock(plan)) made.stampedes++;
    setClock(Math.max(now, START + Math.ceil(share * plan.slotsPerJob) * SLOT_MS), hunted);
    while (made.tasks < share * tasks) {
      fleet.tell(fleet.pick(random()), makeOrder(made, tasks, plan, random));
    }
    while (made.files < share * files) {
      dropFile(`file${++made.files}`, plan, random);
      note('acknowledged', 'soak', `file${made.files}`);
    }
  }

  /** Without this, a slow store would get all its kills early, and do most of its work in peace. */
  async function keepUp() {
    const least = (releasedShare - Math.max(3 / kills, 0.02)) * slots;
    for (let heardAt = Date.now(); judge.slotsDone < least; await sleep(50)) {
      // A job that is resting, or that a dead host holds, waits for the next round.
      if (listen()) heardAt = Date.now();
      else if (Date.now() - heardAt < 500) fleet.tellAll({});
      else return;
    }
  }

  async function enoughReady(count) {
    for (const end = Date.now() + 120_000; fleet.ready.size < count; await sleep(5)) {
      if (Date.now() > end) throw new Error(`Workers do not start: ${[...fleet.problems.keys()]}`);
    }
  }

  try {
    await owner.cron.ready();
    fleet = new Fleet(plan, note, () => now);
    // The clock follows the kills, so that there is work to hit until the last of them.
    for (let round = 1; fleet.deaths < kills; round++) {
      await keepUp();
      await enoughReady(Math.max(Math.min(2, processes), processes - 2));
      release(Math.min(1, (fleet.deaths + 1) / kills), true);
      if (round % 100 === 1) {
        await owner.cron.enqueue(deadlyTask(`deadly${round}`));
        note('acknowledged', 'soak', `deadly${round}`);
      }
      await sleep(random() * 100);
      const victim = fleet.pick(random(), random() < 0.2);
      if (victim && random() < 0.6) fleet.kill(victim);
      else if (victim) fleet.tell(victim, { diesInRun: true });
      if (round % 20 === 0) await gather();
      else listen();
    }

    await enoughReady(processes);
    release(1, false);
    for (const order of lastOrders(made, plan, random)) fleet.tell(fleet.pick(random()), order);
    for (let heardAt = Date.now(); Date.now() - heardAt < SILENCE_MS; await sleep(200)) {
      // Passes sleeps, retry delays, and the rest that a job takes after three crashes.
      setClock(now + 600_000, false);
      const { waiting, running } = (await owner.cron.status()).tasks;
      if (await gather()) heardAt = Date.now();
      else if (judge.owed.size + waiting + running === 0 && Date.now() - heardAt > 1000) break;
    }
    await fleet.stop();
    await findSavesLeft();
    await gather();
    const verdict = judge.verdict();
    verdict.figures['stale locks planted'] = made.stampedes;
    verdict.figures.seconds = Math.round((performance.now() - began) / 1000);
    return { ...verdict, problems: Object.fromEntries(fleet.problems) };
  } finally {
    await fleet?.stop();
    await owner.cron.close();
    await owner.pool?.end();
    note.close();
    process.off('exit', remove);
    remove();
  }
}
