import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { cliSite } from './support.mjs';

/** Runs `init` in a project with these dependencies and files. */
async function initialized(t, manifest, files = {}) {
  const site = cliSite(t);
  site.write('package.json', typeof manifest === 'string' ? manifest : JSON.stringify(manifest));
  for (const [name, text] of Object.entries(files)) site.write(name, text);
  const read = (name) => readFileSync(join(site.root, name), 'utf8');
  return { site, read, ...(await site.json('init')) };
}

const having = (dependencies, more) => ({ name: 'shop', dependencies, ...more });
const tsconfig = (compilerOptions) => ({ 'tsconfig.json': JSON.stringify({ compilerOptions }) });

describe('init', { concurrency: 2 }, () => {
  for (const [what, manifest, files, stack, created] of [
    [
      'Next in JavaScript, with src',
      having({ next: '^16.1.0', express: '5' }),
      { 'src/app/page.js': '' },
      'Next',
      ['src/jobs/hello.mjs', 'src/visitcron.config.mjs', 'src/proxy.js', 'src/app/cron/route.js'],
    ],
    [
      'Next 15, which has no proxy',
      having({ next: '15.5.4' }),
      { ...tsconfig({}), 'pages/index.tsx': '' },
      'Next',
      ['visitcron.bundle.ts', 'middleware.ts', 'app/cron/route.ts'],
    ],
    [
      'SvelteKit in JavaScript',
      { type: 'module', devDependencies: { '@sveltejs/kit': '^2' } },
      {},
      'SvelteKit',
      ['src/visitcron.bundle.js', 'src/hooks.server.js', 'src/routes/cron/+server.js'],
    ],
    [
      'Koa whose tests use Express',
      having({ koa: '3' }, { devDependencies: { express: '5' } }),
      { 'vitest.config.ts': '' },
      'Koa',
      ['jobs/hello.js', 'visitcron.config.js'],
    ],
    [
      'TypeScript with no tsconfig.json',
      having({ hono: '4' }, { type: 'module' }),
      { 'server.ts': '' },
      'Hono',
      ['jobs/hello.ts', 'visitcron.config.ts'],
    ],
  ]) {
    test(`writes a job that runs, for ${what}`, async (t) => {
      const made = await initialized(t, manifest, files);
      assert.equal(made.stack, stack);
      for (const name of created) assert.ok(made.created.includes(name), `${made.created}`);
      const { stdout, stderr } = await made.site.cli('run', 'hello');
      assert.match(stdout, /succeeded/, stderr);
      assert.doesNotMatch(stderr, /warning/i);
    });
  }

  for (const [options, specifier] of [
    [{ module: 'NodeNext' }, './visitcron.bundle.js'],
    [{ module: 'esnext', moduleResolution: 'Bundler' }, './visitcron.bundle'],
    [{ module: 'commonjs' }, './visitcron.bundle'],
    [{ module: 'nodenext', rewriteRelativeImportExtensions: true }, './visitcron.bundle.ts'],
  ]) {
    test(`imports as ${JSON.stringify(options)} wants`, async (t) => {
      const { read } = await initialized(t, having({ typescript: '5' }), tsconfig(options));
      assert.ok(read('visitcron.config.ts').includes(`'${specifier}'`));
      const job = specifier.replace('visitcron.bundle', 'jobs/hello');
      assert.ok(read('visitcron.bundle.ts').includes(`import('${job}')`));
    });
  }

  test('follows what tsconfig.json extends, and skips its comments', async (t) => {
    const { read } = await initialized(t, having({ typescript: '5' }), {
      'base.json': '{ "compilerOptions": { /* for ts-node */ "module": "commonjs", } }',
      'tsconfig.json': '{ "extends": "./base.json" } // "allowImportingTsExtensions": true',
    });
    assert.match(read('visitcron.config.ts'), /'\.\/visitcron\.bundle'/);
  });

  test('writes no middleware for a Next that could not build it', async (t) => {
    for (const next of ['14.2.3', '~15.4.1']) {
      const { site, created } = await initialized(t, having({ next }));
      assert.deepEqual(
        created.filter((name) => /middleware|route/.test(name)),
        ['app/cron/route.js'],
      );
      assert.match(await site.text('init'), /Next 15\.5.*beacon/);
    }
  });

  test('prints the lines for Fastify if Nest runs on that', async (t) => {
    const nest = { '@nestjs/core': '11', '@nestjs/platform-fastify': '11' };
    const { lines } = await initialized(t, having(nest));
    assert.match(lines.join('\n'), /visitcron\/fastify.*getInstance\(\).*register\(middleware/s);
  });

  test('keeps the bytes of a package.json that is not in UTF-8', async (t) => {
    const site = cliSite(t);
    const manifest = (build) =>
      `{"author":"Müller","scripts":{"build":"${build}"},"dependencies":{"esbuild":"0"}}`;
    const file = site.write('package.json', Buffer.from(manifest('echo ü'), 'latin1'));
    await site.text('init');
    assert.equal(readFileSync(file, 'latin1'), manifest('visitcron bundle && echo ü'));
  });

  test('takes no file for the folder of the sources', async (t) => {
    const { created } = await initialized(t, having({}), { src: '', 'app.ts': '' });
    assert.ok(created.includes('visitcron.config.ts'));
  });

  test('changes only the build script of package.json, and only once', async (t) => {
    const manifest = (build) =>
      `\ufeff{\r\n\t"config": { "build": "x" },\r\n\t"scripts": { "build": "${build}" },\r\n\t"dependencies": { "astro": "7" }\r\n}`;
    const { site, read, changed } = await initialized(t, manifest('echo \\"$1\\"'));
    assert.deepEqual(changed, ['package.json']);
    assert.equal(read('package.json'), manifest('visitcron bundle && echo \\"$1\\"'));
    const again = await site.json('init');
    assert.deepEqual([again.created, again.changed], [[], []]);
  });

  test('prints the lines for a hook or a path that the site has, whatever its ending', async (t) => {
    const files = { 'middleware.js': 'mine', 'app/cron/page.tsx': 'mine', ...tsconfig({}) };
    const { created, kept, lines } = await initialized(t, having({ next: 'latest' }), files);
    assert.deepEqual(kept, ['middleware.js', 'app/cron']);
    assert.ok(!created.some((name) => /proxy|route/.test(name)));
    assert.ok(lines.some((line) => line.includes('withCron(cron')));
  });

  test('puts the definitions that were there into the bundle', async (t) => {
    const files = {
      'cronjobs.xml':
        '<data><import><cronjob><classpath>mine.js</classpath><expression>@daily</expression></cronjob></import></data>',
      'mine.js': '',
    };
    const { read } = await initialized(t, having({ esbuild: '0' }), files);
    assert.match(
      read('visitcron.bundle.js'),
      /@daily.*'mine\.js': \(\) => import\('\.\/mine\.js'\)/s,
    );
  });
});
