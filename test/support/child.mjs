import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { eventually } from './site.mjs';

export const ENTRY = fileURLToPath(new URL('../../dist/index.js', import.meta.url));

/**
 * Runs `body` in a real process of the site. Only its source text crosses over. It is given
 * `start(options)`, `say(line)`, `note(line)`, which all processes share a file for, and `data`.
 */
export function spawnSite(t, site, body, data = {}) {
  const { root, stateDir, now } = site;
  const source = `
    const fs = require('node:fs');
    const { root, stateDir, now, notes, data } = JSON.parse(process.argv[1]);
    const say = (line) => void fs.writeSync(1, line + '\\n');
    const note = (line) => fs.appendFileSync(notes, line + '\\n');
    const start = (options) => require(${JSON.stringify(ENTRY)}).createCron({
      root, stateDir, timezone: 'UTC', now: () => now, ...options });
    const told = () => new Promise((go) => process.stdin.once('data', go));
    (${body})({ start, say, note, told, data, now, fs, require });`;
  const facts = JSON.stringify({ root, stateDir, now, notes: join(site.folder, 'notes'), data });
  const child = spawn(process.execPath, ['-e', source, facts]);
  const lines = [];
  let errors = '';
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  child.stderr.on('data', (text) => {
    errors += text;
  });
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, errors }));
  const kill = () => {
    child.kill('SIGKILL');
    return ended;
  };
  site.cleanups.push(kill);
  return {
    pid: child.pid,
    lines,
    ended,
    kill,
    signal: (name) => child.kill(name),
    tell: () => child.stdin.end('go'),
    said: (line) =>
      eventually(
        () => lines.some((said) => line.test?.(said) ?? said === line),
        `"${line}" in ${t.name}`,
      ),
  };
}

export function notesOf(site) {
  const path = join(site.folder, 'notes');
  return existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : [];
}
