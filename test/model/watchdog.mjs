import { Worker } from 'node:worker_threads';

const PATIENCE_MS = 20_000;
const FROZEN_SECONDS = 30;

/** Rejects if `promise` does not settle, where a test would otherwise hang or end in silence. */
export function settled(promise, what, limit = PATIENCE_MS) {
  let timer;
  const overdue = new Promise((_, reject) => {
    const name = () => (typeof what === 'function' ? what() : what);
    timer = setTimeout(() => reject(new Error(`${name()} never settled`)), limit);
  });
  return Promise.race([promise, overdue]).finally(() => clearTimeout(timer));
}

/**
 * Ends this process if its event loop stops turning. No timer fires in a frozen thread, so another
 * thread does the watching.
 */
export function watchEventLoop(seconds = FROZEN_SECONDS) {
  const silence = new Int32Array(new SharedArrayBuffer(4));
  setInterval(() => Atomics.store(silence, 0, 0), 100).unref();
  const watcher = `
    const { silence, seconds } = require('node:worker_threads').workerData;
    setInterval(() => {
      if (Atomics.add(silence, 0, 1) < seconds) return;
      require('node:fs').writeSync(2, 'The event loop is frozen\\n');
      process.kill(process.pid, 'SIGKILL');
    }, 1000);`;
  new Worker(watcher, { eval: true, execArgv: [], workerData: { silence, seconds } }).unref();
}
