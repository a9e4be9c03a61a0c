import type { Cron } from '../index.js';
import type { Terminal } from './terminal.js';

/** npm and npx pass on a Ctrl-C that the terminal has sent here too. */
const ECHO_MS = 150;

/** The first signal drains, the second aborts the runs, and the third ends the process. */
export function drainOnSignal(cron: Cron, terminal: Terminal): { signalled: boolean } {
  const state = { signalled: false };
  const steps = [
    () => {
      terminal.note('Stopping when the runs in progress have ended. Ctrl-C again aborts them.');
      void cron.close();
    },
    () => {
      terminal.note('Aborting the runs in progress.');
      void cron.close({ timeout: 0 });
    },
  ];
  let lastAt = -Infinity;
  const next = () => {
    if (performance.now() - lastAt < ECHO_MS) return;
    lastAt = performance.now();
    state.signalled = true;
    const step = steps.shift();
    if (!step) throw new Error('Stopped before the runs had ended.');
    step();
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, next);
  return state;
}
