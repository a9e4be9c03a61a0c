import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cronjobsXml } from '../support/site.mjs';
import { CLI, cliSite } from './support.mjs';

const TSCONFIG = `{
  // With a comment, as tsc writes it.
  "compilerOptions": { "experimentalDecorators": true, "paths": { "@/*": ["./lib/*"] } },
}`;

function typedSite(t, type, files) {
  const site = cliSite(t);
  site.write('package.json', JSON.stringify({ name: 'shop', type }));
  site.write('tsconfig.json', TSCONFIG);
  for (const [name, text] of Object.entries(files)) site.write(name, text);
  return site;
}

const config = (before, options = '') => `import { createCron, type RunContext } from 'visitcron';
  ${before}
  export default createCron({ ${options} });`;

for (const [type, name] of [
  ['module', 'visitcron.config.ts'],
  ['commonjs', 'src/visitcron.config.ts'],
  ['commonjs', 'server/visitcron.config.mts'],
  ['module', 'src/visitcron.config.cts'],
]) {
  test(`${name} loads in a package of type ${type}, from any folder`, async (t) => {
    const up = name.includes('/') ? '..' : '.';
    const site = typedSite(t, type, {
      'cronjobs.xml': cronjobsXml({ classpath: 'lib/greet.ts' }),
      'lib/words.ts': 'export enum Word { Hello = "hello" }; export const seen: string[] = [];',
      'lib/mailer.ts': `const named = (target: any) => { target.prototype.from = 'shop'; };
        @named export class Mailer { constructor(private readonly to: string) {} }`,
      'lib/lazy/index.ts': 'export const word: string = "lazy";',
      'lib/greet.ts': `import { seen } from './words'; export default (run: any) => run.log(...seen);`,
      [name]: config(
        `import { seen, Word } from '@/words';
        import { Mailer } from '${up}/lib/mailer.js';
        seen.push(Word.Hello, ...['from', 'to'].map((key) => (new Mailer('me') as any)[key]));`,
        `jobs: [{ id: 'lazy', schedule: '@daily',
          run: async ({ log }: RunContext) => log((await import('${up}/lib/lazy')).word) }]`,
      ),
    });
    const temporary = join(site.folder, 'tmp');
    mkdirSync(temporary);
    const cli = async (cwd, ...args) => {
      const how = { cwd: join(site.root, cwd), env: { TMPDIR: temporary } };
      const { code, stdout, stderr } = await site.node([CLI, ...args], how).ended;
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    };
    assert.match(await cli('lib/lazy', 'run', 'greet'), /hello shop me/);
    assert.match(await cli(join(name, '..'), 'run', 'lazy'), /^lazy$|\| lazy$/m);
    const log = await cli('..', 'log', '--config', join(site.root, name));
    assert.equal(log.match(/succeeded/g).length, 2);
    assert.deepEqual(readdirSync(temporary), []);
  });
}

for (const name of ['$env/static/private', '#imports', 'server-only', 'astro:env/server']) {
  test(`a config that imports ${name} is told what to do`, async (t) => {
    const site = typedSite(t, 'module', { 'src/visitcron.config.ts': config(`import '${name}';`) });
    const { code, stderr } = await site.cli('list');
    assert.equal(code, 1);
    assert.ok(stderr.includes(`"${name}" works only in code that the framework has`), stderr);
    assert.match(stderr, /process\.env/);
  });
}

test('a mistake in a config is named with its line', async (t) => {
  const site = typedSite(t, 'module', { 'visitcron.config.ts': config('const a: = 1;') });
  assert.match((await site.cli('list')).stderr, /could not be loaded.*config\.ts:2:/s);
});

test('the config of another package in server/ is not the site’s', async (t) => {
  const site = typedSite(t, 'module', {
    'server/package.json': '{ "name": "api" }',
    'server/visitcron.config.ts': config(''),
  });
  assert.match((await site.cli('list')).stderr, /There is no visitcron\.config/);
});
