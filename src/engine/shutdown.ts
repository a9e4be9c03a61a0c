import { setTimeout } from 'node:timers/promises';
import { refusal } from '../model/refusal.js';
import { endMember } from '../store/member.js';
import type { Engine } from './engine.js';
import { removal } from './jobs/registry.js';
import { MAX_DELAY } from './runner.js';

/** How long code that was told to stop gets to do so. */
const STOP_GRACE_MS = 3000;
/** How long a store that does not answer is waited for. */
const RELEASE_MS = 3000;

/** Waits for `work`, but no longer than `ms`, and keeps the process alive meanwhile. */
async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  const limit = setTimeout(Math.min(ms, MAX_DELAY), null, { signal: over.signal }).catch(() => {});
  await Promise.race([work, limit]).finally(() => over.abort());
}

/** They are recorded as interrupted, and so are tried again. */
export function abortRuns({ dispatcher, runner }: Engine): void {
  dispatcher.closed = true;
  for (const execution of runner.active) {
    execution.stop('interrupted', 'Its process was shutting down');
  }
}

/** Stops claiming, waits for runs and releases everything. Runs that outlast `timeout` are aborted. */
export async function shutDown(
  engine: Engine,
  timeout: number,
  lastWords: () => Promise<void>,
): Promise<void> {
  const { dispatcher, runner, mirror, waits, me } = engine;
  const { jobs, tasks } = dispatcher;
  const closed = refusal(
    'closed',
    'The cron was closed before the run ended. It is still to be run.',
  );
  dispatcher.closing = true;
  engine.resume();
  await within(timeout, dispatcher.idle());

  const aborts = dispatcher.closed || runner.active.size > 0;
  abortRuns(engine);
  if (!dispatcher.isIdle) await within(STOP_GRACE_MS, dispatcher.idle());
  const settled = async () => {
    await Promise.all([...jobs.lingering, ...tasks.lingering]);
    await dispatcher.idle();
  };
  if (aborts) await within(STOP_GRACE_MS, settled());

  const release = async () => {
    if (jobs.hasUnsaved || tasks.hasUnsaved) await engine.look();
    await dispatcher.idle();
    const own = [...mirror.entries.values()].filter((e) => e.record?.setup.made?.owner === me);
    await mirror.changeAll(
      own.map(({ id }) => id),
      ({ record }) => record && removal(record),
    );
    await lastWords();
  };
  await within(
    RELEASE_MS,
    release().catch((error) => engine.storeFailed(error)),
  );
  waits.rejectAll(closed);
  runner.close();

  const leave = async () => {
    endMember(me);
    await engine.heartbeat.stop();
    await mirror.store.close().catch((error) => engine.storeFailed(error));
  };
  // Code that ignores its signal keeps its job, and so this member, for as long as it runs.
  if (jobs.lingering.size + tasks.lingering.size > 0) void settled().then(leave);
  else await within(RELEASE_MS, leave());
}
