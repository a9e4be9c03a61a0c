import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadDefinitions } from '../../src/definitions/load.ts';

export const NOW = Date.parse('2026-01-05T00:00:00Z');
export const fixture = (path) => readFileSync(join(import.meta.dirname, '../../fixtures', path));
export const ids = ({ jobs }) => jobs.map(({ id }) => id);

export const data = (jobs, rest = '') => `<data>\n<import>\n${jobs}\n</import>${rest}\n</data>\n`;
export const job = (name, more = '', expression = '@daily') =>
  `<cronjob><classname>wcf\\system\\cronjob\\${name}</classname><expression>${expression}</expression>${more}</cronjob>`;
export const ini = (lines) => `[FLDS]\nscheduling=Yes\n[SCHED]\n${lines}\n`;

export function load(root, request) {
  const usual = { packages: [], jobs: [], handlers: {}, timezone: 'UTC', seed: 'site', now: NOW };
  return loadDefinitions({ root, definitions: undefined, findCode: false, ...usual, ...request });
}

/** A scratch site that is removed after the test. */
export function site(t, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'visitcron-definitions-')));
  t.after(() => rmSync(root, { recursive: true, force: true }));
  const write = (name, content) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { root, write, path: (name) => join(root, name), load: (request) => load(root, request) };
}

export function assertProblem({ problems }, level, line, message) {
  assert.equal(problems.length, 1, JSON.stringify(problems));
  assert.match(problems[0].message, message);
  assert.deepEqual([problems[0].level, problems[0].line], [level, line]);
}
