// Processes that share a host name and a state folder, and cannot see each other's pids.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE_MS } from '../../src/store/contract.ts';
import { eventually, scratchSite } from '../support/site.mjs';

const VIEWS = {
  'no /proc': 'mount -t tmpfs none /proc',
  'the /proc of another namespace': 'true',
  'a /proc with hidepid and only pids': 'mount -t proc -o hidepid=2,subset=pid proc /proc',
  'a whole /proc': 'mount -t proc proc /proc',
};

/** `forks` uses up pids first, so that the site's is one that no other namespace has. */
function startContained(site, mount, forks) {
  const { root, stateDir } = site;
  const script = `${mount} && for n in $(seq ${forks}); do /bin/true; done && "$@"; exit`;
  const program = join(import.meta.dirname, 'support/holding-site.mjs');
  const command = [
    process.execPath,
    ...process.execArgv,
    program,
    JSON.stringify({ root, stateDir }),
  ];
  const child = spawn('unshare', ['-pfm', '--kill-child', 'sh', '-c', script, 'sh', ...command], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines = [];
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  const ended = once(child, 'close');
  const kill = () => {
    child.kill('SIGKILL');
    return ended;
  };
  site.cleanups.push(kill);
  return { lines, kill, said: (line) => eventually(() => lines.includes(line), line, 30_000) };
}

describe('in two PID namespaces', { concurrency: true }, () => {
  for (const [view, mount] of Object.entries(VIEWS)) {
    test(`with ${view}, a run stays with its living holder, and is rescued from a dead one`, async (t) => {
      const site = scratchSite(t);
      const holder = startContained(site, mount, 200);
      await holder.said('attempt 1');
      const other = startContained(site, mount, 1);
      await other.said('ready');
      await sleep(LEASE_MS + 2000);
      assert.deepEqual(other.lines, ['ready']);
      assert.equal(readdirSync(join(site.stateDir, 'members')).length, 2);

      await holder.kill();
      await other.said('attempt 2');
    });
  }
});
