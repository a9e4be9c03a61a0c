// The soak's resumable run: a step, rows with checkpoints, for some a sleep, and a last step. Its
// pieces of work are numbered in order, so that the judge can tell a gap or a repeat.
import { setTimeout } from 'node:timers/promises';

export const LAST_PIECE = 14;
export const ROWS_PER_SAVE = 3;
export const SLEEP_MS = 1000;
/** How often a run calls `atRisk`, roughly. */
export const RISKY_MOMENTS = 20;

/** `atRisk` is called at each moment at which a kill would leave another state behind. */
export async function resumable(run, { note, now, atRisk, sleeps, midway }) {
  const { step, sleep, progress, attempt } = run;
  const did = (piece) => {
    note('did', piece);
    atRisk();
    return attempt;
  };
  const saved = (piece, result = '-') => {
    note('saved', piece, result);
    atRisk();
  };

  saved(1, await step('first', () => did(1)));
  await step('rows', async ({ cursor = 1, checkpoint }) => {
    for (let piece = cursor + 1; piece < LAST_PIECE; piece++) {
      did(piece);
      progress(piece, LAST_PIECE);
      if ((piece - 1) % ROWS_PER_SAVE > 0) continue;
      await checkpoint(piece);
      saved(piece);
      if (piece === 1 + 2 * ROWS_PER_SAVE) midway();
      // Kills from outside have to find it at work too.
      await setTimeout(1);
    }
  });
  if (sleeps) {
    note('sleeps', now() + SLEEP_MS);
    await sleep('nap', SLEEP_MS);
    note('woke');
  }
  saved(LAST_PIECE, await step('last', () => did(LAST_PIECE)));
}
