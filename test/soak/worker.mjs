// One site process of the soak. It is told the time and what to enqueue, and notes what it runs.
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ledgerConnections, sqlConnections, wrap } from './connections.mjs';
import { evidenceWriter } from './evidence.mjs';
import { watchSaves } from './late-saves.mjs';
import { mutate } from './mutations.mjs';
import { resumable } from './resumable.mjs';
import { debouncedTask, LIMITS, SLOW_RUN_MS } from './rules.mjs';
import {
  noteFailure,
  openSite,
  RESUMABLE,
  SIZE_LIMIT,
  SLOT_MS,
  START,
  seededRandom,
  slotKey,
  styleOf,
} from './site.mjs';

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

/** Each job has its resumable slots at other times. */
const styleOfSlot = (jobId, scheduledAt) =>
  styleOf((scheduledAt - START) / SLOT_MS + 7 * jobId.slice('job'.length), RESUMABLE.slots);

function run(context) {
  const { id, jobId, scheduledAt, attempt, args } = context;
  const [task, group, taskStyle, fails] = args ?? [];
  const key = jobId ? slotKey(jobId, scheduledAt) : task;
  const style = jobId ? styleOfSlot(jobId, scheduledAt) : taskStyle;
  const lane = jobId ?? (group || key);
  note('started', key, lane, id, attempt);
  const failOnce = () => {
    if (fails && attempt === 1) throw new Error('The first attempt fails');
  };
  const ended = (outcome) => note('ended', key, lane, outcome);
  const threw = (error) => {
    ended('badly');
    throw error;
  };
  const end = () => {
    try {
      failOnce();
    } catch (error) {
      threw(error);
    }
    ended('well');
  };
  // Dying before the first await also leaves the lock behind.
  if (diesInRun) perhapsDie(0.2);
  if (style === 'deadly' && attempt <= 3) die();
  if (style === 'steps' || style === 'sleeps') {
    note('resumable', key);
    return resumable(context, {
      note: (event, ...words) => note(event, key, ...words),
      now: () => now,
      atRisk: () => perhapsDie(plan.stepRisk),
      sleeps: style === 'sleeps',
      midway: failOnce,
    }).then(() => ended('well'), threw);
  }
  return random() < 0.8 ? end() : sleep(random() * 10).then(end);
}

/** By task id, this process's time when it asked for the work that it then got. */
const askedAt = new Map();

const handlers = {
  run,
  rated(context) {
    note('ratedStarted', context.args[0], askedAt.get(context.id));
    return run(context);
  },
  async capped(context) {
    note('cappedStarted', context.args[0]);
    try {
      await Promise.all([sleep(SLOW_RUN_MS), run(context)]);
    } finally {
      note('cappedEnded', context.args[0]);
    }
  },
  async debounced({ id, args: { key, again }, attempt, enqueue }) {
    note('debouncedStarted', id);
    if (again) await debounce(debouncedTask(id, `${key}.${who}.${attempt}`, false), enqueue);
    if (diesInRun) perhapsDie(0.2);
    await sleep(SLOW_RUN_MS);
    note('debouncedEnded', id, key);
  },
};

async function debounce(task, enqueue) {
  note('debounceOffered', task.id, task.args.key);
  await enqueue(task);
  note('debounceAcknowledged', task.args.key);
}

/** The channel closes while the last runs are still ending. */
const send = (message) => process.send(message, () => {});
const complain = ({ message }) => send({ problem: message });

const connections = plan.database ? await sqlConnections() : ledgerConnections;
for (const name of [plan.mutation ?? []].flat()) mutate(name, connections);
wrap(connections, 'handOver', async (real, ends, want) => {
  const answer = await real(ends, want);
  for (const { id } of answer.claimed) askedAt.set(id, want.now);
  return answer;
});
const saveLate = watchSaves(connections, (checkpoint) => send({ checkpoint }), note);
if (plan.database) os.hostname = () => `host${site}`;
const { middleware } = await import('../../adapters/express.ts');
const { cron, pool } = await openSite(plan, site, {
  run,
  handlers,
  limits: LIMITS,
  now: () => now,
  queue: { sizeLimit: SIZE_LIMIT, pickupDir: 'pickup', priorityDir: 'priority' },
});
cron.on('succeeded', ({ id, attempt }) => note('recorded', id, attempt));
cron.on('suspended', ({ id, attempt }) => note('suspended', id, attempt));
cron.on('failed', (ended) => noteFailure(ended, note));
cron.on('problem', (problem) => problem.level === 'error' && complain(problem));

const handle = middleware(cron);
function visit() {
  const response = new EventEmitter();
  handle({}, response);
  response.emit('finish');
}

const inputOf = ({ delay, ...task }) => ({
  ...task,
  ...(delay && { runAt: new Date(now + delay) }),
});

async function enqueueMany(tasks) {
  const keys = tasks.map(({ args }) => args[0]);
  for (const key of keys) note('offered', key);
  note('batchOffered', ...keys);
  const risk = setTimeout(perhapsDie, random() * 3, 0.1);
  await cron.enqueueMany(tasks.map(inputOf));
  clearTimeout(risk);
  for (const key of keys) note('acknowledged', key);
}

async function enqueue(tasks) {
  for (const task of tasks) {
    const [key] = task.args;
    note('offered', key);
    await cron.enqueue(inputOf(task));
    note('acknowledged', key);
  }
}

process.on('message', (order) => {
  ({ now = now, hunted = hunted, diesInRun = diesInRun } = order);
  if (order.tasks) (order.isBatch ? enqueueMany : enqueue)(order.tasks).catch(complain);
  if (order.debounced) debounce(order.debounced, (task) => cron.enqueue(task)).catch(complain);
  if (order.lateSave) saveLate(order.lateSave).catch(complain);
  visit();
});
process.on('disconnect', async () => {
  await cron.close({ timeout: 5000 });
  await pool?.end();
});
visit();
await cron.status().catch(complain);
send({ ready: true });
