// Jobs in TypeScript, in a site that is plain JavaScript and has no loader.
import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cliSite } from '../cli/support.mjs';

/** Runs `body` in a new process, where `run(module, more)` gives a task's output or its error. */
async function inPlainSite(site, files, body) {
  for (const [name, text] of Object.entries({ 'package.json': '{}', ...files }))
    site.write(name, text);
  site.write(
    'app.cjs',
    `const cron = require('visitcron').createCron({ logger: { error() {} } });
    const run = (module, more) => cron.enqueue({ module, retries: 0, wait: true, ...more })
      .then(({ output, error }) => error ?? output.trim());
    (async () => { ${body} })().then((result) => {
      console.log(JSON.stringify(result));
      return cron.close();
    });`,
  );
  const { code, stdout, stderr } = await site.node(['app.cjs']).ended;
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

const says = (what) => `export default async (run: any) => run.log(${what});`;

const CASES = {
  'a variable that changes': {
    'count.ts': 'export let count = 0; export const add = () => count++;',
    'job.ts': `import { add, count } from './count'; ${says("count, add(), count ? 'ran' : 'stale'")}`,
    expected: '0 0 ran',
  },
  'a default export in a cycle': {
    'job.ts': `import { name } from './other.js'; export default function tidy(run: any) { run.log(name()); }`,
    'other.ts': `import job from './job.js'; export const name = (): string => job.name;`,
    expected: 'tidy',
  },
  'decorated fields and parameters': {
    'job.ts': `const seen: unknown[] = []; const note = (_: object, key?: string) => void seen.push(key);
      export default class Job { @note size: number = 3; @note name!: string; @note declare id: number;
        other = 4; constructor(@note private given: Date) {}
        @note execute(run: any) { run.log(this.size, this.other, seen.length, 'id' in this); } }`,
    expected: '3 4 5 false',
  },
  'decorators that go by their arguments': {
    'job.ts': `let given: unknown = 'nothing';
      const inject = (_: object, _key: string, index?: number) => { given = index; };
      const double = (_: object, _key: string, method: PropertyDescriptor) =>
        ({ ...method, value: () => 2 * method.value() });
      class Sum { @inject part?: Date; @double @double total() { return 3; } }
      ${says('given, new Sum().total()')}`,
    expected: 'undefined 12',
  },
  'CommonJS, JSON and Node’s modules': {
    'old.cjs': 'module.exports = Object.assign(() => "called", { ["hid" + "den"]: 1 });',
    'plain.cjs': 'exports.a = 2;',
    'all.ts': 'export * from "./plain.cjs";',
    'data.json': '{ "n": 3 }',
    'job.ts': `import old, { hidden } from './old.cjs'; import { a } from './all'; import data from './data.json';
      import path, { basename } from 'node:path'; ${says('old(), hidden, a, data.n, path.extname(basename(__filename))')}`,
    expected: 'called 1 2 3 .ts',
  },
  'top-level await and import.meta': {
    'job.ts': `const url: string = await import.meta.url; ${says("url.endsWith('/job.ts')")}`,
    expected: 'true',
  },
  'export =': {
    'job.ts': 'import other = require("./other"); export = (run: any) => run.log(other.word);',
    'other.ts': 'export const word: string = "required";',
    expected: 'required',
  },
  'an import of a module that exports a promise': {
    'db.cjs': 'module.exports = Promise.resolve("open");',
    'job.ts': `import db from './db.cjs'; ${says('await db')}`,
    expected: 'open',
  },
  'fields that, for an older target, only declare a type': {
    'base.json': '{ "compilerOptions": { "target": "ES2020", "experimentalDecorators": true } }',
    'tsconfig.json': '{ /* shared */ "extends": "./base", }',
    'job.ts': `const column = (..._: unknown[]) => {};
      class Model { constructor() { Object.assign(this, { id: 1, name: 'Ada' }); } }
      class User extends Model { id!: number; @column name?: string; age = 3; }
      ${says('JSON.stringify(new User())')}`,
    expected: '{"id":1,"name":"Ada","age":3}',
  },
  'a tsconfig.json that extends what is not deployed': {
    'tsconfig.json': '{ "extends": "@tsconfig/absent" }',
    'job.ts': `enum Word { Ran }; ${says('Word[0]')}`,
    expected: 'Ran',
  },
};

for (const [name, { expected, ...files }] of Object.entries(CASES)) {
  test(`a job with ${name} runs, also isolated`, async (t) => {
    const body = "return [await run('job.ts'), await run('job', { isolate: true })]";
    assert.deepEqual(await inPlainSite(cliSite(t), files, body), [expected, expected]);
  });
}

test('jobs that load at once share their imports with each other and with the site', async (t) => {
  const job = `import { seen } from './slow'; import site from './site.cjs'; import { list } from './list.mjs';
    ${says('seen.push(1), site.push(1), list.push(1)')}`;
  const files = {
    'site.cjs': 'module.exports = [];',
    'list.mjs': 'export const list = [];',
    'slow.ts': 'await new Promise((go) => setTimeout(go, 50)); export const seen: number[] = [];',
    'a.ts': job,
    'b.ts': job,
  };
  const body = `require('./site.cjs').push(0); (await import('./list.mjs')).list.push(0);
    return (await Promise.all([run('a.ts'), run('b.ts')])).sort();`;
  assert.deepEqual(await inPlainSite(cliSite(t), files, body), ['1 2 2', '2 3 3']);
});

test('a mistake is named with its place, and the corrected file is loaded', async (t) => {
  const body = `const write = (text) => require('node:fs').writeFileSync('job.ts', text);
    const said = [await run('job.ts'), await run('job.ts', { isolate: true })];
    for (const text of ${JSON.stringify([says('1'), says('22')])}) said.push((write(text), await run('job.ts')));
    return said;`;
  const [own, apart, ...later] = await inPlainSite(
    cliSite(t),
    { 'job.ts': '\nconst a: = 1;' },
    body,
  );
  for (const error of [own, apart]) assert.match(error, /could not be loaded: .*job\.ts:2:/);
  assert.deepEqual(later, ['1', '22']);
});

test('standard decorators are refused, and not run as experimental ones', async (t) => {
  const files = {
    'tsconfig.json': '{ "compilerOptions": { "strict": true } }',
    'job.ts': `const twice = (method: any) => () => 2 * method();
      class Sum { @twice total() { return 2; } } ${says('new Sum().total()')}`,
  };
  const body = "return [await run('job.ts'), await run('job.ts', { isolate: true })]";
  for (const error of await inPlainSite(cliSite(t), files, body))
    assert.match(error, /job\.ts.*standard decorators.*experimentalDecorators/);
});

test('an import that fails is run once, and its error is given once', async (t) => {
  const files = {
    'settings.cjs': 'globalThis.loads = (globalThis.loads ?? 0) + 1; JSON.parse("{");',
    'a.ts': `import './settings.cjs'; ${says('1')}`,
    'b.ts': `import './absent'; ${says('1')}`,
  };
  const body = "return [await run('a.ts'), loads, await run('b.ts')]";
  const [broken, loads, missing] = await inPlainSite(cliSite(t), files, body);
  assert.match(broken, /could not be loaded: .*JSON/);
  assert.equal(loads, 1);
  assert.match(missing, /loaded: Cannot find module '\.\/absent', imported by \S+b\.ts$/);
});

const COMPILED = { 'job.ts': `enum Word { Ran }; ${says('Word[0]')}` };
const LOADED = 'Object.keys(require.cache).filter((file) => /jiti.dist/.test(file)).length';

test('the compiler is loaded only for TypeScript, and its slow part only once', async (t) => {
  const site = cliSite(t);
  chmodSync(join(site.root, 'node_modules'), 0o755);
  const files = { ...COMPILED, 'plain.js': 'module.exports = () => {};' };
  const body = `return [await run('plain.js'), ${LOADED}, await run('job.ts'), ${LOADED}]`;
  assert.deepEqual(await inPlainSite(site, files, body), ['', 0, 'Ran', 2]);
  assert.deepEqual(await inPlainSite(site, files, body), ['', 0, 'Ran', 1]);
  assert.equal(statSync(join(site.root, 'node_modules/.cache/visitcron')).mode & 0o077, 0);
});

test('a cache that other users can reach is not used', async (t) => {
  const site = cliSite(t);
  const cache = join(site.root, 'node_modules/.cache/visitcron');
  mkdirSync(cache, { recursive: true });
  chmodSync(cache, 0o777);
  assert.equal(await inPlainSite(site, COMPILED, "return run('job.ts')"), 'Ran');
  assert.deepEqual(readdirSync(cache), []);
});
