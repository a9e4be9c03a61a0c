import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { format } from 'node:util';
import { perform } from '../../src/actions/perform.ts';
import { describeThrown } from '../../src/model/thrown.ts';

export const PERFORM = fileURLToPath(new URL('../../src/actions/perform.ts', import.meta.url));

/** A scratch folder holding `files`, removed when the test ends. */
export function site(t, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'visitcron-actions-')));
  t.after(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

/** Performs an action and never rejects. With `abortAt`, it aborts once the output matches. */
export async function attempt(action, { root = tmpdir(), args, abortAt, signal, ...rest } = {}) {
  const aborter = new AbortController();
  const result = { output: '', code: null, error: null };
  const run = {
    id: 'run-1',
    jobId: 'job',
    scheduledAt: new Date(2000),
    previousAt: new Date(1000),
    previousSuccessAt: new Date(500),
    attempt: 2,
    args,
    context: 'context',
    signal: signal ?? aborter.signal,
    log(...parts) {
      result.output = `${result.output}${format(...parts)}\n`.slice(-16384);
      if (abortAt?.test(result.output)) aborter.abort(new Error('aborted by the test'));
    },
  };
  const setCode = (code) => {
    result.code = code;
  };
  await perform(action, { run, root, isolate: false, scriptHost: null, setCode, ...rest }).catch(
    (error) => {
      result.error = error.message;
      // Not enumerable, so that whole results can be compared.
      Object.defineProperty(result, 'stack', { value: describeThrown(error).stack });
    },
  );
  return result;
}

export const moduleAt = (path) => ({ type: 'module', path });
export const script = (text, language = 'javascript') => ({
  type: 'script',
  script: text,
  language,
});
export const command = (line, capture = null) => ({
  type: 'command',
  command: line,
  cwd: '.',
  capture,
});
export const url = (address, rest) => ({
  type: 'url',
  url: address,
  method: 'GET',
  headers: {},
  body: null,
  auth: null,
  capture: null,
  ...rest,
});

export async function serve(t, listener, port = 0) {
  const server = createServer(listener).listen(port, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A zombie has ended: in a container, nothing may be there to collect it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function pidsIn(text) {
  return [...text.matchAll(/pid (\d+)/g)].map((match) => Number(match[1]));
}

/** For what another process does, which sends no event. */
export async function until(condition) {
  const deadline = Date.now() + 20_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Still false: ${condition}`);
    await sleep(10);
  }
}

/** The source of a site that performs `actions`, given `perform`, and prints their output. */
export function siteProgram(actions, options = {}) {
  return `(async () => {
    const run = { scheduledAt: new Date(), signal: new AbortController().signal, log: console.log };
    for (const { isolate, ...action } of ${JSON.stringify(actions)}) {
      await perform(action, { run, isolate, root: process.cwd(), setCode() {}, ...${JSON.stringify(options)} })
        .catch((error) => console.log('failed:', error.message));
    }
  })();`;
}
