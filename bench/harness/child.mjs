import { fork } from 'node:child_process';
import { once } from 'node:events';

const CALL_LIMIT_MS = 300_000;
const living = new Set();

process.on('exit', () => {
  for (const child of living) child.kill('SIGKILL');
});

/** Has the process ended with its benchmark at the latest. */
export function own(child) {
  living.add(child);
  return child.once('exit', () => living.delete(child)).once('error', () => living.delete(child));
}

export async function stop(child) {
  if (!living.has(child)) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

export const stopChildren = () => Promise.all([...living].map(stop));

/** The child's next message. It rejects if the child ends or hangs first. */
export async function messageFrom(child) {
  const done = new AbortController();
  const { signal } = done;
  const watchdog = setTimeout(() => child.kill('SIGKILL'), CALL_LIMIT_MS);
  const ended = once(child, 'close', { signal }).then(([code, killedBy]) => {
    throw new Error(`A child process ended with ${killedBy ?? code} before it answered`);
  });
  try {
    return (await Promise.race([once(child, 'message', { signal }), ended]))[0];
  } finally {
    clearTimeout(watchdog);
    done.abort();
  }
}

/**
 * Its stdout goes to stderr, so that the tables stay clean. It does not inherit this process's
 * TypeScript loader, which slows every `require`.
 */
export const forkQuietly = (file, args, options) =>
  own(fork(file, args, { stdio: ['ignore', 2, 2, 'ipc'], execArgv: [], ...options }));

/** A fresh process, in which `call` runs the exports of the module at `url`, one at a time. */
export function openChild(url, execPath = process.execPath) {
  const worker = new URL('./worker.mjs', import.meta.url);
  const child = forkQuietly(worker, [url], { execPath, execArgv: ['--expose-gc'] });
  return {
    call(name, ...args) {
      child.send({ name, args });
      return messageFrom(child).then(({ result }) => result);
    },
    stop: () => stop(child),
  };
}

export function inChild(url, name, ...args) {
  const child = openChild(url);
  return child.call(name, ...args).finally(child.stop);
}
