import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { eventually, scratchSite } from '../support/site.mjs';

/** The ways in which one module can be run: as a job or a task, in the site's process or isolated. */
const WAYS = ['job', 'task'].flatMap((kind) => [false, true].map((isolate) => ({ kind, isolate })));

/**
 * A site with one module, whose handler is `body`. That can `note` a line, and wait at a `gate`
 * until the test opens it. Both work through files, and so from any process.
 */
export function moduleSite(t, { kind, isolate }, body, policy = {}, options = {}) {
  const site = scratchSite(t);
  const module = site.write(
    'work.mjs',
    `import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    const note = (line) => appendFileSync(new URL('notes', import.meta.url), line + '\\n');
    const gate = async (name) => {
      note('at ' + name);
      while (!existsSync(new URL(name + '.open', import.meta.url))) await setTimeout(5);
    };
    export default async ({ step, sleep, progress, attempt, signal, log }) => { ${body} };`,
  );
  const work = { id: 'work', module, isolate, retries: 0, retryDelay: '1m', ...policy };
  const jobs = kind === 'job' ? [{ ...work, schedule: { at: '2026-01-05T12:31' } }] : [];
  const path = join(site.root, 'notes');
  const notes = () => (existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : []);
  const start = site.start;
  return Object.assign(site, {
    notes,
    start: (more) => start({ jobs, ...options, ...more }),
    open: (name) => site.write(`${name}.open`, ''),
    reached: (name) => eventually(() => notes().includes(`at ${name}`), `the gate ${name}`),
    /** Starts the run in a new process. `idle` resolves when that has nothing left to do. */
    async begin() {
      const cron = site.start();
      await cron.ready();
      site.now += 60_000;
      if (kind === 'task') await cron.enqueue(work);
      return { cron, idle: cron.runDue() };
    },
    async run() {
      const { cron, idle } = await site.begin();
      await idle;
      return cron;
    },
    cancel: (cron) => (kind === 'job' ? cron.cancelRun('work') : cron.cancelTask('work')),
  });
}

/** Declares a test for each way. `check` gets a function that makes the site. */
export function inEachWay(name, check) {
  describe(name, { concurrency: true }, () => {
    for (const way of WAYS) {
      test(`${way.isolate ? 'isolated ' : ''}${way.kind}`, (t) =>
        check((...rest) => moduleSite(t, way, ...rest), way));
    }
  });
}
