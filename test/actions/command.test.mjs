import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, command, isAlive, pidsIn, site } from './harness.mjs';

test('the words of an array reach the program as they are', async () => {
  const words = ['$HOME', '*', 'a b', '"; exit 1', '', 'ä\n'];
  const { output, code } = await attempt(command(['printf', '[%s]', ...words]));
  assert.equal(output, `[${words.join('][')}]\n`);
  assert.equal(code, 0);
});

test('a string is a shell command line, run in its folder with no input', async (t) => {
  const root = site(t, { 'jobs/note': 'one\r\n' });
  const action = { ...command('cat - note | tr a-z A-Z'), cwd: 'jobs' };
  assert.deepEqual(await attempt(action, { root }), { output: 'ONE\n', code: 0, error: null });
});

test('a failure records its code and its cause', async () => {
  assert.deepEqual(await attempt(command('echo no disk >&2; exit 3')), {
    output: 'no disk\n',
    code: 3,
    error: 'The command exited with code 3: no disk',
  });
  assert.match((await attempt(command('kill -9 $$'))).error, /ended by SIGKILL/);
  assert.match((await attempt(command(['./no-such-program']))).error, /127.*no-such-program/);
  assert.match((await attempt({ ...command('true'), cwd: 'gone' })).error, /gone does not exist/);
});

test('the end of a long output is kept, with its characters whole', async () => {
  const program = `process.stdout.write('😀日'.repeat(3e5) + 'end')`;
  const { output } = await attempt(command([process.execPath, '-e', program]));
  assert.ok(output.endsWith(`${'😀日'.repeat(5000)}end\n`));
});

test('a process left in the background does not hold up the run', async (t) => {
  const { output, error } = await attempt(command('sleep 60 & echo pid $!'));
  const [pid] = pidsIn(output);
  t.after(() => process.kill(pid));
  assert.equal(error, null);
  assert.ok(isAlive(pid));
  assert.equal((await attempt(command('yes &'))).error, null);
});

test('what a failed command left in the background is stopped', async () => {
  const { output } = await attempt(command('sleep 60 & echo pid $!; exit 1'));
  assert.deepEqual(pidsIn(output).map(isAlive), [false]);
});

test('an abort ends the whole tree, even what ignores signals or left the session', async () => {
  const line = `trap 'echo asked; exit' TERM
    (sleep 60 & echo pid $!)
    setsid sh -c 'trap "" TERM; echo pid $$; sleep 60' &
    echo pid $$; wait`;
  const { output, error } = await attempt(command(line), { abortAt: /(pid.*){3}/s });
  assert.equal(error, 'aborted by the test');
  assert.match(output, /asked/);
  assert.deepEqual(pidsIn(output).map(isAlive), [false, false, false]);
});

test('a command that was aborted beforehand does not start', async () => {
  const signal = AbortSignal.abort(new Error('too late'));
  const result = await attempt(command('echo started'), { signal });
  assert.deepEqual(result, { output: '', code: null, error: 'too late' });
});
