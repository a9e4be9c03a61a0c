import type { Cron } from '../index.js';
import type { Terminal } from './terminal.js';

export const EXIT_BY_SIGNAL = 130;
/** npm and npx pass on a Ctrl-C that the terminal has sent here too. */
const ECHO_MS = 150;
const DRAINING =
  'Stopping when the runs in progress have ended or saved a step. Ctrl-C again aborts them.';

/** The first signal drains, the second aborts the runs, and the third ends the process. */
export function drainOnSignal(cron: Cron, terminal: Terminal): { signalled: boolean } {
  const state = { signalled: false };
  let lastAt = -Infinity;
  let count = 0;
  const next = () => {
    if (performance.now() - lastAt < ECHO_MS) return;
    lastAt = performance.now();
    state.signalled = true;
    if (++count > 2) throw new Error('Stopped before the runs had ended.');
    terminal.note(count === 1 ? DRAINING : 'Aborting the runs in progress.');
    void cron.close(count === 1 ? {} : { timeout: 0 });
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, next);
  return state;
}
