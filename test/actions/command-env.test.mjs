import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parseEdit, parseJob } from '../../src/definitions/job-input.ts';
import { scratchSite } from '../support/site.mjs';

const job = (more) => parseJob({ id: 'a', schedule: '@daily', command: 'ls', ...more }, '/site');

test('a command gets its variables exactly, beside those of the site, in its folder', async (t) => {
  const site = scratchSite(t);
  site.write('work/print.js', 'console.log(JSON.stringify([process.cwd(), process.env]))');
  const env = {
    ODD: ` it's "$HOME" \`id\` $(id) \\n\\\n\r\n€;'"$1"' `,
    EMPTY: '',
    NODE_OPTIONS: '--require=node:os',
  };
  const command = [process.execPath, 'print.js'];
  const run = await site.start().enqueue({ command, cwd: 'work', env, wait: true });
  const [cwd, given] = JSON.parse(run.output);
  assert.equal(cwd, join(site.root, 'work'));
  assert.deepEqual(given, { ...given, ...env, PATH: process.env.PATH });
  assert.equal(process.env.ODD, undefined);
});

test('no view shows a value', async (t) => {
  const cron = scratchSite(t).start();
  const action = { command: 'test "$KEY" = "$(echo hunter)2"', env: { KEY: 'hunter2' } };
  await cron.schedule({ id: 'a', schedule: '@daily', ...action });
  await cron.enqueue({ id: 't', runAt: new Date('2100'), ...action });
  assert.equal((await cron.runNow('a')).status, 'succeeded');
  const views = [cron.jobs(), cron.job('a'), cron.tasks(), cron.task('t'), cron.runs()];
  assert.doesNotMatch(JSON.stringify(await Promise.all(views)), /hunter2/);
});

test('a secret value that the command prints is masked, but not in a captured file', async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  const env = { PGPASSWORD: 'hunter2', DB: 'postgres://ann:swordfish@db', MODE: 'full' };
  const command = 'echo $PGPASSWORD $MODE; echo cannot reach $DB >&2; exit 1';
  const run = await cron.enqueue({ command, env, wait: true });
  assert.match(run.output, /\*\*\* full/);
  assert.doesNotMatch(JSON.stringify(run), /hunter2|swordfish/);
  await cron.enqueue({ command: 'echo $PGPASSWORD', env, capture: '>out', wait: true });
  assert.equal(readFileSync(join(site.root, 'out'), 'utf8'), 'hunter2\n');
});

test('an edit keeps what it leaves out, and null drops it', () => {
  const { action } = job({ cwd: 'work', env: { A: '1', UNSET: undefined } });
  const edited = (input) => parseEdit(input, '/site', action).action;
  assert.deepEqual(edited({ command: 'df' }), { ...action, command: 'df', env: { A: '1' } });
  assert.deepEqual(edited({ cwd: null, env: null }), job().action);
});

test('bad input is refused without its values', () => {
  for (const [input, message] of [
    [{ env: { 'KEY=hunter2': '' } }, /bad name for variable 1/],
    [{ env: { KEY: 'hunter2\0' } }, /"KEY" a string with no NUL/],
    [{ env: { PORT: 80 } }, /"PORT" a string/],
    [{ env: { KEY: 'hunter2'.repeat(20_000) } }, /over 128 kB/],
    [{ env: ['KEY=hunter2'] }, /plain object, not an array/],
    [{ env: process.env }, /only what is to be added/],
    [{ cwd: 'C:\\site' }, /cwd has the Windows path/],
    [{ command: undefined, handler: 'a', env: {} }, /env goes only with command/],
  ]) {
    assert.throws(
      () => job(input),
      (error) => message.test(error.message) && !error.message.includes('hunter2'),
    );
  }
});

test('a task that has spilled into a file keeps both', async (t) => {
  const site = scratchSite(t);
  site.write('work/mark', 'here ');
  const cron = site.start({ queue: { sizeLimit: 1, pickupDir: 'spill' } });
  await cron.pause();
  const task = { command: 'cat mark; printf %s "$TEXT"', cwd: 'work', env: { TEXT: '<a>]]>\n&' } };
  await cron.enqueue({ ...task, id: 'first' });
  await cron.enqueue({ ...task, id: 'second' });
  assert.equal((await cron.task('second')).state, 'spilled');
  await cron.resume();
  const run = await cron.enqueue({ ...task, id: 'second', wait: true });
  assert.equal(run.output.trim(), 'here <a>]]>\n&');
});

test('a command that the system cannot start is told why', async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  const errorOf = async (task) => (await cron.enqueue({ ...task, wait: true })).error;
  assert.match(
    await errorOf({ command: 'ls', cwd: site.write('file', '') }),
    /file is not a folder/,
  );
  assert.match(await errorOf({ command: ['echo', 'x'.repeat(3e6)] }), /too long.*in a file/);
});
