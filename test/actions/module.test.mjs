import assert from 'node:assert/strict';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { perform } from '../../src/actions/perform.ts';
import { attempt, moduleAt, site } from './harness.mjs';

const MAILER =
  'class Mailer { constructor(word) { this.word = word } execute(run) { run.log(this.word) } }';
const HANDLERS = {
  'default.mjs': 'export default (run) => run.log("ran"); export function other() {}',
  'plain.cjs': 'module.exports = async (run) => run.log("ran")',
  'transpiled.cjs': 'exports.__esModule = true; exports.default = (run) => run.log("ran")',
  'sole.mjs': 'export const limit = 3; export const go = (run) => run.log("ran")',
  'hidden.cjs': 'Object.assign(module.exports, { go: (run) => run.log("ran") })',
  'Tidy.class.js': 'exports.a = () => {}; exports.Tidy = class { execute(run) { run.log("ran") } }',
  'send-mail.mjs': 'export function a() {}; export const sendMail = (run) => run.log("ran")',
  'field.mjs': 'export default class { execute = (run) => run.log("ran") }',
  'old.cjs': 'function A() {}; A.prototype.execute = (run) => run.log("ran"); module.exports = A',
  'instance.mjs': `export default new ${MAILER}("ran"); export function other() {}`,
  'instance.cjs': `module.exports = new ${MAILER}("ran")`,
  'object.mjs': 'export default { word: "ran", execute(run) { run.log(this.word) } }',
  'mailer.mjs': `export ${MAILER}; export const mailer = new Mailer("ran")`,
  'beside.mjs': `export ${MAILER}; export const shared = new Mailer("ran")`,
  'client.mjs': 'export const db = { execute() {} }; export const go = (run) => run.log("ran")',
  'sweep.cjs': 'exports.execute = () => {}; exports.sweep = (run) => run.log("ran")',
  'a #1 100%.mjs': 'await 0; export default (run) => run.log("ran")',
};
const FAULTS = {
  'empty.cjs': ['', /exports no handler/],
  'two.mjs': ['export function a() {}; export function b() {}', /no handler \(it has a, b\)/],
  'idle.mjs': ['export default class { run() {} }', /no method execute/],
  'generator.mjs': ['export default async function* () {}', /generator/],
  'throws.cjs': ['module.exports = () => { throw new Error("boom") }', /^boom$/],
};

for (const [name, source] of Object.entries(HANDLERS)) {
  test(`the handler of ${name} runs`, async (t) => {
    const result = await attempt(moduleAt(name), { root: site(t, { [name]: source }) });
    assert.deepEqual(result, { output: 'ran\n', code: null, error: null });
  });
}

for (const [name, [source, message]] of Object.entries(FAULTS)) {
  test(`${name} fails with its cause`, async (t) => {
    const { error } = await attempt(moduleAt(name), { root: site(t, { [name]: source }) });
    assert.match(error, message);
  });
}

for (const [name, exporting] of [
  ['job.mjs', 'export default'],
  ['job.cjs', 'module.exports ='],
]) {
  test(`${name} is loaded afresh when it appears, is mended or changes, and only then`, async (t) => {
    const root = site(t);
    const write = (word) =>
      writeFileSync(join(root, name), `let n = 0; ${exporting} (run) => run.log("${word}", ++n)`);
    const run = () => attempt(moduleAt(name), { root });
    assert.match((await run()).error, /no module at/);
    write('"broken');
    assert.match((await run()).error, /could not be loaded/);
    write('one');
    assert.equal((await run()).output, 'one 1\n');
    assert.equal((await run()).output, 'one 2\n');
    write('another');
    assert.equal((await run()).output, 'another 1\n');
  });

  test(`${name} is tried again when what it needs has appeared`, async (t) => {
    const source = `globalThis.needed.length; ${exporting} () => {}`;
    const root = site(t, { [name]: source });
    t.after(() => delete globalThis.needed);
    assert.match((await attempt(moduleAt(name), { root })).error, /could not be loaded/);
    globalThis.needed = [];
    assert.equal((await attempt(moduleAt(name), { root })).error, null);
  });
}

test('a module follows a link that a deploy has moved', async (t) => {
  const root = site(t, {
    'a/job.cjs': 'module.exports = (run) => run.log("a")',
    'b/job.cjs': 'module.exports = (run) => run.log("b")',
  });
  for (const release of ['a', 'b']) {
    rmSync(join(root, 'current'), { force: true });
    symlinkSync(release, join(root, 'current'));
    assert.equal((await attempt(moduleAt('current/job.cjs'), { root })).output, `${release}\n`);
  }
});

test('a module in this process gets the run itself, with its signal untouched', async (t) => {
  const root = site(t, { 'job.mjs': 'export default (run) => { run.calls++ }' });
  const run = Object.defineProperty({ calls: 0 }, 'signal', { get: assert.fail });
  await perform(moduleAt('job.mjs'), { run, root });
  await perform(moduleAt('job.mjs'), { run, root });
  assert.equal(run.calls, 2);
});

test('a syntax error is given with its file and line', async (t) => {
  const text = '// One\nlet a = ;\n';
  const root = site(t, { 'a.cjs': text, 'b.mjs': text, 'c.cjs': 'require("./a.cjs")' });
  for (const [file, place] of [
    ['c.cjs', /a\.cjs:2\)/],
    ['a.cjs', /a\.cjs:2\)/],
    ['b.mjs', /b\.mjs:2\)/],
  ])
    assert.match((await attempt(moduleAt(file), { root })).error, place);
});

test('a syntax error in an isolated module is given with its line', async (t) => {
  const root = site(t, { 'a.cjs': '// One\nlet a = ;\n', 'b.mjs': '// One\nlet a = ;\n' });
  for (const file of ['a.cjs', 'b.mjs'])
    assert.match((await attempt(moduleAt(file), { root, isolate: true })).error, /js:2\)/);
});
