import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { ON_SOURCE } from '../support/source.mjs';
import {
  attempt,
  command,
  isAlive,
  moduleAt,
  PERFORM,
  pidsIn,
  script,
  site,
  siteProgram,
  until,
} from './harness.mjs';

const exec = promisify(execFile);
const IMPORT = `const { perform } = require(${JSON.stringify(PERFORM)});`;
const isolated = (path) => ({ ...moduleAt(path), isolate: true });
const LOOP = `const { pid } = require('child_process').spawn('sleep', ['60'], { detached: true });
  console.log('pid', process.pid, 'pid', pid); for (;;);`;

/** Starts a site, and kills it with -9 once its action has printed two pids. */
async function killMidRun(t, root, action) {
  const app = spawn(process.execPath, [ON_SOURCE, '-e', IMPORT + siteProgram([action])], {
    cwd: root,
  });
  let output = '';
  app.stdout.on('data', (chunk) => {
    output += chunk;
  });
  t.after(() => {
    for (const pid of [app.pid, ...pidsIn(output)].filter(isAlive)) process.kill(pid, 'SIGKILL');
  });
  await until(() => pidsIn(output).length === 2);
  assert.deepEqual(pidsIn(output).map(isAlive), [true, true]);
  app.kill('SIGKILL');
  await until(() => app.signalCode !== null);
  return pidsIn(output);
}

for (const [kind, action] of [
  ['an isolated module', isolated('loop.cjs')],
  ['a script', script(LOOP)],
  ['a command', command('trap "" TERM HUP; setsid sleep 60 & echo pid $$ pid $!; wait')],
]) {
  test(`${kind} and all it started die with the site`, async (t) => {
    const root = site(t, { 'loop.cjs': `module.exports = () => { ${LOOP} }` });
    const pids = await killMidRun(t, root, action);
    await until(() => !pids.some(isAlive));
  });
}

test("a killed capture's draft is removed by the next run", async (t) => {
  const root = site(t);
  const capture = { path: 'out.txt', append: false };
  await killMidRun(t, root, command('sleep 60 & echo pid $$ pid $! >&2; wait', capture));
  assert.match(readdirSync(root).join(), /^\.out\.txt\..*\.tmp$/);
  await attempt(command('echo', capture), { root });
  assert.deepEqual(readdirSync(root), ['out.txt']);
});

test("children get none of the host's loaders, flags or variables, and the site no listeners", async (t) => {
  const report =
    'console.log(globalThis.hosted, process.env.IN_PASSENGER, process.env.NODE_OPTIONS)';
  const root = site(t, {
    'host loader.cjs': 'globalThis.hosted = true',
    'job.cjs': `module.exports = () => { ${report} }`,
  });
  const actions = [isolated('job.cjs'), script(report), command([process.execPath, '-e', report])];
  const listeners = `process.on('exit', () => console.log(process.eventNames().filter((name) => /^SIG(?!WINCH)/.test(String(name)))));`;
  const { stdout } = await exec(
    process.execPath,
    [ON_SOURCE, '-r', './host loader.cjs', '-e', IMPORT + listeners + siteProgram(actions)],
    {
      cwd: root,
      env: {
        PATH: process.env.PATH,
        IN_PASSENGER: '1',
        NODE_OPTIONS: '--require "./host loader.cjs" --no-deprecation --inspect-port=0',
      },
    },
  );
  assert.equal(stdout, `${'undefined undefined --no-deprecation\n'.repeat(3)}[]\n`);
});

for (const [format, outfile] of [
  ['cjs', 'app.cjs'],
  ['esm', 'app.mjs'],
]) {
  test(`a minified ${format} bundle with keepNames runs modules and scripts`, async (t) => {
    const root = site(t, {
      'job.mjs': 'export class Job { execute(run) { run.log("module") } }',
      'bad.mjs': 'export default () => { throw "thrown" }',
      'loop.cjs': `module.exports = () => { ${LOOP} }`,
    });
    const actions = [
      moduleAt('job.mjs'),
      isolated('job.mjs'),
      isolated('bad.mjs'),
      script(
        'ScriptQ.Echo((await import("node:path")).basename(require("path").join("a/script")))',
      ),
      command('setsid sleep 60 & echo $! > pid; sleep 0.1; kill -9 $PPID; wait'),
    ];
    writeFileSync(join(root, 'entry.cjs'), IMPORT + siteProgram(actions));
    const shim =
      'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);';
    await build({
      entryPoints: [join(root, 'entry.cjs')],
      outfile: join(root, outfile),
      bundle: true,
      platform: 'node',
      format,
      minify: true,
      keepNames: true,
      banner: { js: format === 'esm' ? shim : '' },
    });
    const { stdout, signal, stderr } = await exec(process.execPath, [outfile], { cwd: root }).catch(
      (e) => e,
    );
    assert.equal(stdout, 'module\nmodule\nfailed: thrown\nscript\n', stderr);
    assert.equal(signal, 'SIGKILL');
    const pid = Number(readFileSync(join(root, 'pid'), 'utf8'));
    await until(() => !isAlive(pid));
  });
}
