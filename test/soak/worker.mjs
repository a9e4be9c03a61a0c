// One site process of the soak. It is told the time and what to enqueue, and notes what it runs.
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { evidenceWriter } from './evidence.mjs';
import { mutate } from './mutations.mjs';
import { gaveUp, openSite, SIZE_LIMIT, seededRandom, slotKey } from './site.mjs';

const { plan, who, site, time } = JSON.parse(process.argv[2]);
const random = seededRandom(`${plan.seed} ${who}`);
const write = evidenceWriter(plan.evidence);
const note = (event, ...words) => write(event, who, ...words);
let now = time;
/** While there are kills to come, this process may also pick its own moment. */
let hunted = false;
let diesInRun = false;

function die() {
  note('doomed');
  process.kill(process.pid, 'SIGKILL');
}

function perhapsDie(chance) {
  if (hunted && random() < chance) die();
}

/** Calls `watch` with the arguments after each call of the function. */
function after(name, watch) {
  const real = fs[name];
  fs[name] = (...args) => {
    const result = real(...args);
    watch(String(args[0]), args[1]);
    return result;
  };
}

// A compaction or a pickup lasts milliseconds, so kills from outside would seldom meet one.
const isDraft = (path) => basename(path).startsWith('draft-');
const pickupOf = (path) => path.includes('.taking') && `pickup-${basename(path).split('~')[0]}`;
let compacting = false;
after('openSync', (path) => {
  if (!isDraft(path)) return;
  compacting = true;
  note('began', 'compaction');
});
after('writeFileSync', () => compacting && perhapsDie(0.01));
after('writeSync', (_, text) => compacting && /"sealed"|"resumeAt"/.test(text) && perhapsDie(0.2));
after('linkSync', (path) => isDraft(path) && perhapsDie(0.2));
after('renameSync', (from, to) => {
  if (basename(from).startsWith('.spilled')) note('spilled');
  if (!pickupOf(to)) return;
  note('began', pickupOf(to));
  perhapsDie(plan.pickupRisk);
});
after('rmSync', (path) => {
  if (isDraft(path)) {
    compacting = false;
    note('finished', 'compaction');
  } else if (pickupOf(path)) {
    perhapsDie(plan.pickupRisk);
    note('finished', pickupOf(path));
  }
});

function run({ id, jobId, scheduledAt, attempt, args }) {
  const [task, group, fails] = args ?? [];
  const key = jobId ? slotKey(jobId, scheduledAt) : task;
  const lane = jobId ?? (group || key);
  note('started', key, lane, id, attempt);
  const end = () => {
    const well = !fails || attempt > 1;
    note('ended', key, lane, well ? 'well' : 'badly');
    if (!well) throw new Error('The first attempt fails');
  };
  // Dying before the first await also leaves the lock behind.
  if (diesInRun) perhapsDie(0.2);
  return random() < 0.8 ? end() : sleep(random() * 10).then(end);
}

if (plan.mutation) mutate(plan.mutation);
if (plan.database) os.hostname = () => `host${site}`;
const { middleware } = await import('../../adapters/express.ts');
const { cron, pool } = await openSite(plan, site, {
  run,
  now: () => now,
  queue: { sizeLimit: SIZE_LIMIT, pickupDir: 'pickup', priorityDir: 'priority' },
});
cron.on('succeeded', ({ id, attempt }) => note('recorded', id, attempt));
cron.on('failed', (ended) => {
  if (ended.jobId && gaveUp(ended)) note('gaveUp', slotKey(ended.jobId, ended.scheduledAt));
});
cron.on('problem', ({ level, message }) => level === 'error' && process.send({ problem: message }));

const handle = middleware(cron);
function visit() {
  const response = new EventEmitter();
  handle({}, response);
  response.emit('finish');
}

async function enqueue(tasks) {
  for (const { delay, ...task } of tasks) {
    const [key] = task.args;
    note('offered', key);
    await cron.enqueue({ ...task, handler: 'run', ...(delay && { runAt: new Date(now + delay) }) });
    note('acknowledged', key);
  }
}

process.on('message', (order) => {
  ({ now = now, hunted = hunted, diesInRun = diesInRun } = order);
  if (order.tasks) enqueue(order.tasks).catch(({ message }) => process.send({ problem: message }));
  visit();
});
process.on('disconnect', async () => {
  await cron.close({ timeout: 5000 });
  await pool?.end();
});
visit();
await cron.status().catch(({ message }) => process.send({ problem: message }));
process.send({ ready: true });
