import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, isAlive, moduleAt, pidsIn, site } from './harness.mjs';

function isolated(t, body, options) {
  const root = site(t, { 'job.cjs': `module.exports = async (run) => { ${body} }` });
  return attempt(moduleAt('job.cjs'), { root, isolate: true, ...options });
}

test('an isolated module gets the run less its context, and gives way to the site', async (t) => {
  const { output, error } = await isolated(
    t,
    `run.log('%j', { ...run, signal: run.signal.aborted, slot: run.scheduledAt.getTime() });
     console.error('niceness', require('os').getPriority());
     process.stdout.write('ä, with no line break');
     setInterval(() => {}, 1000);`,
    { args: { text: 'a\n"b"\u2028c' } },
  );
  assert.equal(error, null);
  const [fields, ...lines] = output.split('\n');
  assert.deepEqual(JSON.parse(fields), {
    id: 'run-1',
    jobId: 'job',
    attempt: 2,
    args: { text: 'a\n"b"\u2028c' },
    scheduledAt: '1970-01-01T00:00:02.000Z',
    previousAt: '1970-01-01T00:00:01.000Z',
    previousSuccessAt: '1970-01-01T00:00:00.500Z',
    slot: 2000,
    signal: false,
  });
  assert.deepEqual(lines, ['niceness 19', 'ä, with no line break', '']);
});

for (const [what, body, message] of [
  ['an error', 'throw new Error("two\\nlines")', /^two\nlines$/],
  ['an error with no message', 'throw new Error()', /^Error$/],
  ['a late error', 'await new Promise(() => setImmediate(() => { throw "late" }))', /^late$/],
  ['process.exit(0)', 'process.exit(0)', /exited with code 0 before the work had finished/],
  ['a kill', 'process.kill(process.pid, "SIGKILL")', /ended by SIGKILL/],
]) {
  test(`${what} in an isolated module is a failed run`, async (t) => {
    const { error, output } = await isolated(t, `console.log('before'); ${body}`);
    assert.match(error, message);
    assert.match(output, /^before\n/);
  });
}

test('running out of memory is a failed run', async (t) => {
  process.env.NODE_OPTIONS = '--max-old-space-size=16';
  t.after(() => delete process.env.NODE_OPTIONS);
  const { error } = await isolated(t, 'for (const all = []; ; ) all.push(new Array(1e5).fill(0))');
  assert.match(error, /ran out of memory/);
});

test('the end of a flood of output is kept', async (t) => {
  const { error, output } = await isolated(t, `process.stdout.write('日'.repeat(1e6) + 'end')`);
  assert.equal(error, null);
  assert.match(output, /^日+end\n$/);
});

test('an abort reaches the signal first', async (t) => {
  const body = `run.log('waiting'); await require('events').once(run.signal, 'abort'); run.log('tidied')`;
  const { error, output } = await isolated(t, body, { abortAt: /waiting/ });
  assert.equal(error, 'aborted by the test');
  assert.equal(output, 'waiting\ntidied\n');
});

test('an abort ends an endless loop', async (t) => {
  const body = `run.log('pid', process.pid); for (;;);`;
  const { error, output } = await isolated(t, body, { abortAt: /pid/ });
  assert.equal(error, 'aborted by the test');
  assert.deepEqual(pidsIn(output).map(isAlive), [false]);
});
