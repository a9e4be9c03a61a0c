import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, isAlive, pidsIn, script, site } from './harness.mjs';

test('arguments reach a script as data', async () => {
  const echo = script('ScriptQ.Echo(JSON.stringify(ScriptQ.JobArguments))');
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must stay text
  const odd = ['"\'`${x}\\\r\n%s', 'ä日😀', 5];
  for (const [args, seen] of [
    [odd, odd],
    [undefined, []],
    [null, [null]],
    [{ a: 1 }, [{ a: 1 }]],
  ]) {
    assert.deepEqual(JSON.parse((await attempt(echo, { args })).output), seen);
  }
});

test("a script may await, and load modules from the site's root", async (t) => {
  const root = site(t, {
    'node_modules/lib/index.js': 'module.exports = "lib"',
    'own.mjs': 'export default "own"',
    'note.txt': 'note',
  });
  const text = `const fs = require('fs');
    ScriptQ.Echo(require('lib'));
    console.log((await import('./own.mjs')).default);
    fs.readFile('note.txt', 'utf8', (_, note) => ScriptQ.Echo(note)); // and no line break`;
  assert.deepEqual(await attempt(script(text), { root }), {
    output: 'lib\nown\nnote\n',
    code: null,
    error: null,
  });
});

test('scripts share a process, and nothing in it', async () => {
  const first = await attempt(
    script(`leak = Array.prototype.leak = process.env.LEAK = require('fs').leak = 1;
      console.log('pid', process.pid)`),
  );
  const second = await attempt(
    script(`console.log('pid', process.pid);
      console.log(globalThis.leak ?? [].leak ?? process.env.LEAK ?? require('fs').leak)`),
  );
  assert.equal(second.output, `${first.output}undefined\n`);
});

test('a script runs after the waiting process was killed', async () => {
  const [pid] = pidsIn((await attempt(script('console.log("pid", process.pid)'))).output);
  process.kill(pid, 'SIGKILL');
  assert.equal((await attempt(script('ScriptQ.Echo(1)'))).output, '1\n');
});

for (const [text, message] of [
  ['if (', /Unexpected/],
  ['setTimeout(() => { throw new Error("late") })', /^late$/],
  ['Promise.reject(new Error("unheard"))', /^unheard$/],
  ['throw null', /^null$/],
  ['process.exit(3)', /exited with code 3/],
  ['await new Promise(() => {})', /can never happen/],
]) {
  test(`${text} fails`, async () => {
    assert.match((await attempt(script(text))).error, message);
  });
}

test('an abort ends an endless script', async () => {
  const text = 'console.log("pid", process.pid); for (;;);';
  const { error, output } = await attempt(script(text), { abortAt: /pid/ });
  assert.equal(error, 'aborted by the test');
  assert.deepEqual(pidsIn(output).map(isAlive), [false]);
});

test('VBScript with no host says what to install', {
  skip: process.platform === 'win32',
}, async () => {
  for (const scriptHost of [null, ['/nowhere/wine', 'cscript']]) {
    const { error } = await attempt(script('ScriptQ.Echo 1', 'vbscript'), { scriptHost });
    assert.match(error, /install Wine.*scriptHost/);
  }
});
