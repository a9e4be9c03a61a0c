// Starts and drives the site of test/runtimes.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** What keeps Bun and Deno from the network and the user's home folder. */
export const environmentOf = (root, time) => ({
  SITE_TIME: time,
  XDG_STATE_HOME: `${root}-state`,
  XDG_CACHE_HOME: `${root}-cache`,
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
});

export function notesIn(root) {
  const path = join(root, 'notes.txt');
  return existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : [];
}

export async function startSite(t, root, [program, ...args], time) {
  const env = { ...process.env, ...environmentOf(root, time) };
  const child = spawn(program, args, { cwd: root, env });
  let errors = '';
  child.stderr.on('data', (text) => {
    errors += text;
  });
  const ended = once(child, 'exit');
  const kill = () => child.kill('SIGKILL') && ended;
  t.after(kill);
  const port = await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).once('line', resolve);
    child.on('close', () => reject(new Error(`The site did not start: ${errors}`)));
  });
  // A runtime may print a number in colour.
  const url = `http://127.0.0.1:${/\d{3,}/.exec(port)}`;

  async function call(...methodAndArgs) {
    const signal = AbortSignal.timeout(30_000);
    const request = { method: 'POST', body: JSON.stringify(methodAndArgs), signal };
    const response = await fetch(`${url}/call`, request).catch((cause) => {
      throw new Error(`The site did not answer: ${errors}`, { cause });
    });
    const { result, error } = await response.json();
    assert.equal(error, undefined);
    return result;
  }

  return {
    url,
    pid: child.pid,
    kill,
    call,
    visit: async () => (await fetch(url)).text(),
    /** Gives the task's finished run. */
    perform: (task) => call('enqueue', { ...task, wait: true }),
    /** The process has to end by itself, and to have printed no error or warning. */
    async stop() {
      child.stdin.end();
      assert.deepEqual([await ended, errors], [[0, null], '']);
    },
  };
}
