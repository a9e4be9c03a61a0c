import assert from 'node:assert/strict';
import { test } from 'node:test';
import { describeNetworkError } from '../../src/actions/connection.ts';
import { attempt, moduleAt, script, site } from './harness.mjs';

const FAILING = `function connect() { return new Error('refused'); }
function charge() { throw new TypeError('no charge', { cause: new AggregateError([connect()]) }); }
`;

const isolated = (t, name, source) =>
  attempt(moduleAt(name), { root: site(t, { [name]: source }), isolate: true });

for (const [what, file, run] of [
  ['an ES module', 'job.mjs', (t) => isolated(t, 'job.mjs', `${FAILING}export default charge`)],
  ['CommonJS', 'job.cjs', (t) => isolated(t, 'job.cjs', `${FAILING}module.exports = charge`)],
  ['a script', 'script.js', () => attempt(script(`${FAILING}charge()`))],
  ["a script's timer", 'script.js', () => attempt(script(`${FAILING}setTimeout(() => charge())`))],
]) {
  test(`the error of ${what} keeps its own frames and its causes`, async (t) => {
    const { error, stack } = await run(t);
    assert.equal(error, 'no charge: AggregateError: refused');
    assert.match(stack, /^TypeError: no charge\n +at .*charge .*:2:/);
    assert.match(stack, /Caused by: AggregateError.*Error: refused\n +at connect [^\n]*:1:/s);
    for (const frame of stack.match(/^ +at .*/gm)) assert.ok(frame.includes(file), frame);
  });
}

test('a long stack does not push its cause out', async (t) => {
  const body = `const error = new Error('long', { cause: new Error('the root') });
    error.stack += '\\n    at deep (job.cjs:1:1)'.repeat(200);
    throw error;`;
  const { stack } = await isolated(t, 'job.cjs', `module.exports = () => { ${body} }`);
  assert.match(stack, /Caused by: Error: the root\n.*job\.cjs:1:/);
});

test('a syntax error names its place', async (t) => {
  assert.match((await attempt(script('\n\nif )'))).stack, /script\.js:3/);
  assert.match((await isolated(t, 'job.cjs', '\n\nif )')).stack, /job\.cjs:3/);
  const { error } = await isolated(t, 'job.mjs', 'if )');
  assert.match(error, /job\.mjs could not be loaded: Unexpected token/);
});

test('a failure with no error has no stack', async (t) => {
  assert.equal((await attempt(script('process.exit(3)'))).stack, null);
  assert.equal((await isolated(t, 'job.cjs', 'module.exports = () => process.exit()')).stack, null);
});

test('a script may handle its own uncaught errors', async () => {
  const text = `process.on('uncaughtException', () => console.log('handled')); throw new Error('a')`;
  assert.deepEqual(await attempt(script(text)), { output: 'handled\n', code: null, error: null });
});

test("a host's addresses each give their cause, once", () => {
  const codes = ['ETIMEDOUT', 'ECONNREFUSED', 'ECONNREFUSED'];
  assert.equal(
    describeNetworkError(
      new AggregateError(codes.map((code) => Object.assign(new Error('secret'), { code }))),
    ),
    'the connection timed out (ETIMEDOUT), the connection was refused (ECONNREFUSED)',
  );
});
