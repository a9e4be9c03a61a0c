import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import {
  attempt,
  isAlive,
  PERFORM,
  script,
  site,
  siteProgram,
  until,
} from '../actions/harness.mjs';
import { ON_SOURCE } from '../support/source.mjs';

const scriptHost = ['wine', 'cscript'];
const scratch = mkdtempSync(join(tmpdir(), 'visitcron-wine-'));
const temporary = join(scratch, 'tmp ä');
const vbs = (text, options) => attempt(script(text, 'vbscript'), { scriptHost, ...options });
const LOOP = 'ScriptQ.Echo "so far"\nWScript.Echo "looping"\nDo\nLoop';

/** The live script hosts that run one of this test's scripts. */
function hosts() {
  return readdirSync('/proc').filter((pid) => {
    try {
      const line = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      return line.includes(scratch.replaceAll('/', '\\')) && isAlive(Number(pid));
    } catch {
      return false;
    }
  });
}

before(() => {
  mkdirSync(temporary);
  Object.assign(process.env, {
    TMPDIR: temporary,
    LC_ALL: 'C.UTF-8',
    WINEPREFIX: join(scratch, 'prefix'),
    WINEDEBUG: '-all',
    // Otherwise a new prefix offers to download Mono and Gecko, and writes menu entries.
    WINEDLLOVERRIDES: 'mscoree=;mshtml=;winemenubuilder.exe=',
  });
  execFileSync('wine', ['wineboot', '--init'], { stdio: 'ignore' });
});

after(() => {
  for (const flag of ['--kill', '--wait']) spawnSync('wineserver', [flag]);
  rmSync(scratch, { recursive: true, force: true });
});

test('what a script echoes is passed on while it runs', async () => {
  const { error, output } = await vbs(LOOP, { abortAt: /so far/ });
  assert.deepEqual([error, output.match(/so far/g)], ['aborted by the test', ['so far']]);
});

test('arguments reach a script as data', async () => {
  const args = [
    'say "hi" \'x',
    'a\r\nb\nc',
    'Grüße 日本 😀',
    '',
    '" : WScript.Quit 9 : "',
    'x'.repeat(9000),
  ];
  const text = 'For Each a In ScriptQ.JobArguments\nScriptQ.Echo Len(a) & ":" & a\nNext';
  assert.deepEqual(await vbs(text, { args }), {
    output: args.map((arg) => `${arg.length}:${arg}\n`).join(''),
    code: 0,
    error: null,
  });
});

test('JobArguments is an array, whose values keep their types', async () => {
  const text = `With ScriptQ
    .Echo UBound(.JobArguments) & " " & (.JobArguments(0) + 1) & " " & TypeName(.JobArguments(1))
    .Echo ScriptQ.JobArguments(2) & .JobArguments(3)
    End With`;
  assert.equal(
    (await vbs(text, { args: [-5, true, null, { a: 1 }] })).output,
    '3 -4 Boolean\n{"a":1}\n',
  );
  assert.equal((await vbs('ScriptQ.Echo UBound(ScriptQ.JobArguments)')).output, '-1\n');
});

test("the script's own text may be any language's", async () => {
  const text = `\uFEFFConst WORD = "Grüße" ' "ä\r\nScriptQ.Echo WORD & " ""日本"" WScript.Quit " & Len("ä")`;
  assert.equal((await vbs(text)).output, 'Grüße "日本" WScript.Quit 1\n');
});

test('a script may start with anything, and have procedures and classes', async () => {
  for (const text of [
    'Function F(x)\nF = x\nEnd Function\nScriptQ.Echo F(1)',
    'Class C\nPublic V\nEnd Class\nSet o = New C : o.V = 1 : ScriptQ.Echo(o.V)',
    'Rem a note\nIf True Then ScriptQ.Echo 1',
    "\n\nScriptQ.Echo 1 ' a note",
    'Option Explicit : ScriptQ.Echo 1',
  ]) {
    assert.deepEqual(await vbs(text), { output: '1\n', code: 0, error: null }, text);
  }
});

test('Option Explicit holds', async () => {
  const head = "' a note\r\n\r\n  OPTION Explicit\r\n";
  assert.equal((await vbs(`${head}Dim x : x = 1 : ScriptQ.Echo x`)).output, '1\n');
  assert.match((await vbs(`${head}x = 1`)).error, /run-time error/);
});

test('an error fails the run, although the host exits with 0', async () => {
  const raised = await vbs('ScriptQ.Echo "before"\nErr.Raise 5000\nScriptQ.Echo "after"');
  assert.match(raised.error, /run-time error/);
  assert.equal(raised.output, 'before\n');
  assert.match((await vbs('If If')).error, /did not start. Check its syntax/);
  assert.equal((await vbs('On Error Resume Next\nErr.Raise 5000')).error, null);
});

test('WScript.Quit ends the script with its code', async () => {
  for (const quit of ['WScript.Quit', 'wscript.quit(0)', 'If True Then Call WScript.Quit(0)']) {
    const result = await vbs(`ScriptQ.Echo "a"\n${quit}\nScriptQ.Echo "b"`);
    assert.deepEqual(result, { output: 'a\n', code: 0, error: null }, quit);
  }
  const { code, error } = await vbs('WScript.Quit 3');
  assert.deepEqual([code, error], [3, 'The script exited with code 3.']);
});

test("a script runs in the site's root", async (t) => {
  const root = site(t);
  await vbs('Set f = CreateObject("Scripting.FileSystemObject")\nf.CreateTextFile "made"', {
    root,
  });
  assert.ok(existsSync(join(root, 'made')));
});

test('a timeout ends an endless script, keeps its output, and spares its neighbour', async (t) => {
  const root = site(t);
  const neighbour = vbs(
    'Set f = CreateObject("Scripting.FileSystemObject")\nDo Until f.FileExists("go")\nLoop',
    { root },
  );
  const { error, output } = await vbs(LOOP, { abortAt: /looping/ });
  writeFileSync(join(root, 'go'), '');
  assert.equal(error, 'aborted by the test');
  assert.match(output, /so far/);
  assert.equal((await neighbour).error, null);
  assert.deepEqual(hosts(), []);
});

test('a script dies with the site, and the next one removes its files', async () => {
  const program = siteProgram([script(LOOP, 'vbscript')], { scriptHost });
  const app = spawn(process.execPath, [
    ON_SOURCE,
    '-e',
    `const { perform } = require(process.argv[1]); ${program}`,
    PERFORM,
  ]);
  await once(app.stdout, 'data');
  assert.notDeepEqual(hosts(), []);
  app.kill('SIGKILL');
  await once(app, 'exit');
  await until(() => hosts().length === 0);
  const leftovers = () =>
    readdirSync(temporary).filter((name) => name.startsWith('visitcron-script'));
  assert.equal(leftovers().length, 1);
  await vbs('');
  assert.deepEqual(leftovers(), []);
});

test('a missing host is named', async () => {
  const { error } = await vbs('', { scriptHost: ['no-such-wine', 'cscript'] });
  assert.match(error, /"no-such-wine cscript" was not found.*install Wine/);
});
