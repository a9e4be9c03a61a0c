import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createCron } from '../../src/index.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A time on Monday 5 January 2026, UTC. */
export const at = (time) => Date.parse(`2026-01-05T${time}Z`);
export const hhmm = (date) => new Date(date).toISOString().slice(11, 16);

/** A scratch site with a clock that the test moves. Each `start` stands for a new process. */
export function scratchSite(t, time = '12:30') {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'visitcron-')));
  const crons = [];
  const site = {
    folder,
    root: join(folder, 'site'),
    stateDir: join(folder, 'state'),
    now: at(time),
    logged: [],
    /** Run before the folder is removed. */
    cleanups: [],
    write(name, content) {
      const path = join(site.root, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return path;
    },
    start(options = {}) {
      const log = (message) => site.logged.push(message);
      const cron = createCron({
        root: site.root,
        stateDir: site.stateDir,
        timezone: 'UTC',
        now: () => site.now,
        logger: { error: log, warn: log },
        ...options,
      });
      crons.push(cron);
      return cron;
    },
    /** Moves the clock, to a time of day or an instant, and triggers. */
    runAt(when, cron) {
      site.now = typeof when === 'string' ? at(when) : when;
      return cron.runDue();
    },
  };
  mkdirSync(site.root);
  t.after(async () => {
    for (const cron of crons) await cron.close({ timeout: 1000 });
    for (const cleanup of site.cleanups) await cleanup();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  return site;
}

/** A job that notes the time of day of each slot that it runs, in `job.run.slots`. */
export function notingJob(id, schedule, more = {}) {
  const run = ({ scheduledAt }) => void run.slots.push(hhmm(scheduledAt));
  run.slots = [];
  return { id, schedule, run, ...more };
}

/** A WCF 1.x file. Each job is an object of elements, and is hourly unless it says otherwise. */
export function cronjobsXml(...jobs) {
  const defaults = {
    startminute: 0,
    starthour: '*',
    startdom: '*',
    startmonth: '*',
    startdow: '*',
  };
  const elements = (job) =>
    Object.entries({ ...defaults, ...job }).map(([name, value]) => `<${name}>${value}</${name}>`);
  const lines = jobs.flatMap((job) => ['<cronjob>', ...elements(job), '</cronjob>']);
  return ['<?xml version="1.0"?>', '<data><import>', ...lines, '</import></data>', ''].join('\n');
}

/** A promise with its own `resolve`. */
export function latch() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return Object.assign(promise, { resolve });
}

/** Polls until `check` gives something, for what announces itself by no event. */
export async function eventually(check, what = String(check), limit = 20_000, every = 10) {
  for (const end = Date.now() + limit; Date.now() < end; await setTimeout(every)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export const statuses = async (cron, query) =>
  (await cron.runs(query)).map(({ status }) => status).reverse();
