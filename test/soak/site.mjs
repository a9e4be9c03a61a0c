// What the soak's processes agree on.
import { createHash } from 'node:crypto';
import { join } from 'node:path';

export const START = Date.parse('2026-01-05T00:00:00Z');
export const SLOT_MS = 1000;
export const SIZE_LIMIT = 20;

/** One in so many slots, and one in so many tasks, is a resumable run. Every other of them sleeps. */
export const RESUMABLE = { slots: 50, tasks: 10 };

export const jobId = (index) => `job${index}`;
export const siteRoot = (plan, site) => join(plan.folder, `site${site}`);

/** The same seed gives the same choices, though not the same timing. */
export function seededRandom(seed) {
  let calls = 0;
  return () => createHash('md5').update(`${seed} ${calls++}`).digest().readUInt32BE() / 2 ** 32;
}

/** `pool` is undefined for the file store. */
export async function openSite(plan, site, { run, ...options }) {
  const { createCron } = await import('../../src/index.ts');
  const { store, pool } = plan.database
    ? (await import('../system/support/databases.mjs')).openStore(plan.database)
    : {};
  const schedule = { every: SLOT_MS, start: new Date(START), count: plan.slotsPerJob };
  const cron = createCron({
    root: siteRoot(plan, site),
    ...(store ? { store } : { stateDir: join(plan.folder, 'state') }),
    timezone: 'UTC',
    jobs: Array.from({ length: plan.jobs }, (_, index) => ({
      id: jobId(index),
      schedule,
      catchUp: 'all',
      run,
    })),
    handlers: { run },
    logger: { error() {} },
    ...options,
  });
  return { cron, store, pool };
}

/** The third interruption uses a retry, so a run is given up only if it has none left. */
export function noteFailure(run, note) {
  if (run.attempt < 3 || !run.error.startsWith('Interrupted 3 times')) return;
  const key = run.jobId ? slotKey(run.jobId, run.scheduledAt) : run.description;
  note(run.willRetry ? 'spared' : 'gaveUp', key);
}

/** 'plain', 'steps' or 'sleeps', for the slot or task with this number. */
export const styleOf = (number, oneIn) =>
  number % oneIn > 0 ? 'plain' : number % (2 * oneIn) > 0 ? 'steps' : 'sleeps';

export const slotKey = (id, scheduledAt) => `${id}@${Number(scheduledAt)}`;
