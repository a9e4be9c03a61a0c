import { createHash } from 'node:crypto';
import type { Engine } from '../../engine/engine.js';
import type { RunRecord } from '../../model/run.js';
import { takeSpilled } from '../../queue/migrate.js';
import { portions } from '../../store/batcher.js';
import type { Connection, JobRecord, Settings, TaskRecord } from '../../store/contract.js';
import { readLabel } from '../../store/file/label.js';
import { readLedger } from '../../store/file/peek.js';
import { copySaves } from '../../store/saves.js';
import { taskPages } from '../../store/task-pages.js';
import { mergeJob } from './merge-job.js';

const digest = (text: string) => createHash('sha256').update(text, 'utf16le').digest('hex');
const keyOf = ({ id, attempt, startedAt, status }: RunRecord) =>
  `${attempt} ${startedAt} ${status} ${id}`;

/** Starts the receipt of each task that has come from this folder. */
export const markOf = (dir: string) => `taken-${digest(dir).slice(0, 8)}`;

/**
 * Adds all of a former store to the engine's, which may be in use. Each step leaves a trace by
 * which a second call knows it, whatever the site has run in between. `others` are the site's
 * other former stores.
 */
export async function merge(former: Connection, engine: Engine, others: readonly string[]) {
  const mark = markOf(former.location);
  await takeSpilled(former, engine.me, engine.options.root);
  const { jobs, settings } = await former.poll(true);
  await mergeSettings(settings, readLabel(former.location).roots ?? [], engine);

  // Those made with `persist: false` ended with their process.
  const lasting = jobs.filter(({ setup }) => !setup.made?.owner);
  // A store that began while this one was in use was a copy's, whose runs do not count.
  const ranAfterwards = ({ setup, progress }: JobRecord) =>
    progress.previousAt !== undefined && setup.plan.anchor >= (settings.lastTrigger?.at ?? 0);
  const otherJobs: Map<string, JobRecord>[] = [];
  for (const dir of others) otherJobs.push((await readLedger(dir)).jobs);
  for (const job of lasting) {
    const elsewhere = otherJobs.flatMap((all) => all.get(job.id) ?? []).filter(ranAfterwards);
    const runs = await engine.store.runs({ jobId: job.id, limit: Infinity });
    const how = { mark, runs, elsewhere, now: engine.now() };
    const { run } = job.progress;
    const own = engine.jobs.get(job.id)?.record ?? null;
    const goesOn =
      run && !own?.progress.run && mergeJob(job, own, how)?.progress?.run?.id === run.id;
    if (goesOn) await copySaves(former, engine.store, { of: 'job', id: run.id });
    await engine.jobs.update([job.id], ({ record }) => mergeJob(job, record, how), false);
  }

  // The former store's starts count against a rate for which this one has none yet.
  const [before, own] = await Promise.all([former.inspect(true), engine.store.inspect(true)]);
  await engine.store.restore({ starts: { ...before.starts, ...own.starts } });

  // Claims that overlap share a sync.
  for (const keys of portions(await former.keys(), { items: 100, characters: Infinity }))
    await Promise.all(keys.map((key) => engine.store.claimKey(key)));

  let tasks = 0;
  const taken = new Set(await engine.store.receipts());
  const saved = new Set(
    (await former.savedRuns()).flatMap(({ of, id }) => (of === 'task' ? id : [])),
  );
  for await (const page of taskPages(former)) {
    const admitted = await Promise.all(page.map((task) => withFreeId(task, engine.store, mark)));
    const receipts = page.map(({ id }) => `${mark}-${digest(id)}`);
    // Saves go first, since a task may start as soon as it is there.
    for (const [i, { id }] of page.entries()) {
      if (!saved.has(id) || taken.has(receipts[i] as string)) continue;
      await copySaves(former, engine.store, { of: 'task', id }, admitted[i]?.id);
    }
    await Promise.all(
      admitted.map((task, i) => engine.enqueue(task, { receipt: receipts[i] }, false)),
    );
    tasks += page.length;
  }

  const known = new Set((await engine.store.runs({ limit: Infinity })).map(keyOf));
  const history = await former.runs({ limit: Infinity });
  const runs = history.filter((run) => !known.has(keyOf(run))).reverse();
  await engine.store.restore({ runs, runsAreOlder: true, receipts: await former.receipts() });
  return { jobs: lasting.length, tasks, runs: history.length };
}

async function mergeSettings(former: Settings, labelled: string[], engine: Engine) {
  const { name } = readLabel(engine.store.location);
  const own = engine.poller.settings;
  const folders = new Set([...labelled, ...(former.roots ?? []).map(({ root }) => root)]);
  for (const { root } of own.roots ?? []) folders.delete(root);
  const patch: Settings = {
    roots: [...Array.from(folders, (root) => ({ root, name })), ...(own.roots ?? [])],
    paused: own.paused || former.paused,
    // The former seed has fixed the times of random schedules for longer.
    seed: former.seed ?? own.seed,
    signingKey: own.signingKey ?? former.signingKey,
  };
  await engine.store.configure(patch, true);
  await engine.refresh();
}

/** The same work under the same id is one task, if neither has begun. Any other whose id is in use gets a new one. */
async function withFreeId(task: TaskRecord, store: Connection, mark: string): Promise<TaskRecord> {
  const [own] = await store.tasks({ id: task.id, limit: 1 });
  const workOf = ({ kind, body, runAt, state }: TaskRecord) => `${state} ${runAt} ${kind} ${body}`;
  const isUnbegun = own?.state === 'waiting' && own.attempt + task.attempt === 0;
  if (!own || (isUnbegun && workOf(own) === workOf(task))) return task;
  return { ...task, id: `${task.id.slice(0, 240)}-${mark}` };
}
