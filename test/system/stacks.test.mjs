// Each recipe of docs/guides/stacks.md, from the packed package: in dev, built, and moved to a host.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkout, packed, run } from './support/installed.mjs';
import { installTools, nodeOf } from './support/runtimes.mjs';
import { PASSWORD, recipe, StackSite } from './support/stack-site.mjs';

const PACKAGES = { 'package.json': 'package.json', node_modules: 'node_modules' };
const NEXT = {
  dev: 'reloads',
  main: '.next/standalone/server.js',
  deployed: { '.next/standalone': '.' },
  movedMain: 'server.js',
};

/**
 * `app` is the file for the lines that `init` prints, `main` the script that production runs, and
 * `deployed` what is moved to the host. With `newest`, the stack needs more than Node 20. A stack
 * with `from` is that app with the packages in `install`.
 */
const STACKS = {
  express: { name: 'Express', app: 'server.js', main: 'server.js' },
  koa: { name: 'Koa', app: 'server.js', main: 'server.js' },
  webpack: {
    name: 'Express',
    app: 'server.js',
    main: 'dist/main.js',
    deployed: { dist: 'dist' },
    newest: true,
  },
  ncc: { app: 'server.js', main: 'dist/index.js', deployed: { dist: 'dist' } },
  fastify: {
    name: 'Fastify',
    app: 'src/server.ts',
    dev: 'restarts',
    main: 'dist/server.js',
    deployed: { dist: 'dist', ...PACKAGES },
  },
  hono: {
    name: 'Hono',
    app: 'src/index.ts',
    dev: 'restarts',
    main: 'dist/index.mjs',
    deployed: { dist: 'dist' },
    newest: true,
  },
  nest: {
    name: 'NestJS',
    app: 'src/main.ts',
    dev: 'restarts',
    main: 'dist/main.js',
    deployed: { dist: 'dist', ...PACKAGES },
    newest: true,
  },
  next: { name: 'Next', ...NEXT },
  next15: { from: 'next', install: ['next@~15.5'], ...NEXT },
  nuxt: {
    name: 'Nuxt',
    dev: 'reloads',
    main: '.output/server/index.mjs',
    deployed: { '.output': '.output' },
    newest: true,
  },
  sveltekit: {
    name: 'SvelteKit',
    dev: 'reloads',
    main: 'build/index.js',
    deployed: { build: 'build', ...PACKAGES },
    newest: true,
  },
  astro: {
    name: 'Astro',
    dev: 'reloads',
    main: 'dist/server/entry.mjs',
    deployed: { dist: 'dist', ...PACKAGES },
    newest: true,
  },
};

const INSTALL = ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund'];
const folder = mkdtempSync(join(tmpdir(), 'visitcron-stacks-'));
const tools = join(folder, 'tools');
let tarballs;

before(async () => {
  await run(join(checkout, 'test/stacks/guestbook'), ['npm', 'pack', '--pack-destination', folder]);
  tarballs = [await packed(folder), join(folder, 'guestbook-1.0.0.tgz')];
  mkdirSync(tools);
  writeFileSync(join(tools, 'package.json'), '{}');
  await run(tools, [...INSTALL, tarballs[0]]);
  await installTools();
});
after(() => rmSync(folder, { recursive: true, force: true }));

/** The command line as `npx` would fetch it, for a host that has only the build. */
async function cli(site, cwd, ...args) {
  const installed = cwd === site.root ? cwd : tools;
  const program = join(installed, 'node_modules/.bin/visitcron');
  return JSON.parse((await site.run([program, ...args, '--json'], { cwd })).stdout);
}

const page = (server, query = '', init = {}) =>
  fetch(`${server.origin}/cron${query}`, {
    ...init,
    redirect: 'manual',
    headers: {
      authorization: `Basic ${btoa(`admin:${PASSWORD}`)}`,
      origin: server.origin,
      'sec-fetch-site': 'same-origin',
    },
  });

/** Views the home page until the site has noted all of these. */
function visitUntil(site, server, ...lines) {
  return server.until(async () => {
    const home = await fetch(server.origin).then((answer) => answer.text(), String);
    return home.includes('Home') && lines.every((line) => site.evidence.includes(line));
  }, `page views to bring ${lines}`);
}

/** All parts of the site, and the command line in `cwd`, work on one store. */
async function checkSite(site, server, cwd) {
  await visitUntil(site, server, 'code v1');
  // A definition file cannot ask for more than a run a minute.
  for (const id of ['tick', 'guestbook/prune']) {
    await cli(site, cwd, 'edit', id, '--schedule', '{"every":"1s"}');
  }
  await visitUntil(site, server, 'xml v1', 'package');
  await cli(site, cwd, 'queue', 'add', 'greet');
  await visitUntil(site, server, 'task v1');
  if (site.name === 'nest') {
    await cli(site, cwd, 'queue', 'add', 'welcome', '--args', '{"to":"ada"}');
    await visitUntil(site, server, 'mail to ada v1');
  }

  assert.equal((await fetch(`${server.origin}/cron`)).status, 401);
  const jobs = await (await page(server, '?page=jobs')).text();
  assert.match(jobs, /Gästebuch aufräumen/);
  const token = /name="token" value="([^"]+)"/.exec(jobs)[1];
  const body = new URLSearchParams({ token, do: 'disable', target: 'hello' });
  const posted = await page(server, '?page=jobs', { method: 'POST', body });
  assert.equal(posted.status, 303, await posted.text());

  const listed = (await cli(site, cwd, 'list')).map(({ id, enabled }) => [id, enabled]);
  assert.deepEqual(Object.fromEntries(listed), {
    code: true,
    'guestbook/prune': true,
    hello: false,
    tick: true,
  });
  assert.deepEqual((await cli(site, cwd, 'doctor')).problems.filter(isNoHint), []);
  assert.doesNotMatch(server.output, /visitcron:|critical dependency/i);
}

/** The command line rightly says which work it has to leave to the site. */
const isNoHint = ({ level, kind }) => level !== 'warning' || kind !== 'handler';

for (const [key, stack] of Object.entries(STACKS)) {
  test(key, { timeout: 900_000 }, async (t) => {
    const node = stack.newest ? nodeOf('node24') : process.execPath;
    const site = new StackSite(join(folder, key), stack.from ?? key, node);
    t.after(() => rmSync(site.folder, { recursive: true, force: true }));
    await site.run([...INSTALL, ...tarballs, ...(stack.install ?? [])]);
    const made = await cli(site, site.root, 'init');
    const config = made.created.find((file) => file.includes('visitcron.config'));

    await t.test('init writes the recipe, and a job that runs as it is', async () => {
      const { lines, files } = stack.name ? recipe(stack.name) : { files: {} };
      if (lines) assert.equal(`${made.lines.join('\n')}\n`, lines);
      if (stack.app) site.addLines(stack.app, made.lines);
      for (const [path, text] of Object.entries(files)) {
        if (stack.app) site.write(path, text);
        else assert.equal(site.read(path), text);
      }
      assert.equal((await cli(site, site.root, 'run', 'hello')).status, 'succeeded');
    });
    site.addWork(config);

    if (stack.deployed) {
      await t.test('the build starts no job, even with the timer on', async () => {
        site.startAfresh('build');
        const env = { TIMER: 'on' };
        const { stdout, stderr } = await site.run(['npm', 'run', 'build'], { env });
        assert.doesNotMatch(stdout + stderr, /warn[^\n]*\n?[^\n]*visitcron/i);
        assert.deepEqual(site.evidence, []);
        assert.equal(existsSync(site.env.XDG_STATE_HOME), false);
        await site.run(['npm', 'run', '--if-present', 'typecheck']);
      });
    }

    await t.test('in production, beside its sources', async (t) => {
      site.startAfresh('production');
      const server = await site.start(t, ['node', stack.main]);
      await sleep(1000);
      assert.deepEqual(site.evidence, []);
      await checkSite(site, server, site.root);
    });

    if (stack.deployed) {
      await t.test('moved away from its sources, and started from another folder', async (t) => {
        site.startAfresh('moved');
        const host = site.deploy(stack.deployed);
        renameSync(site.root, `${site.root}-away`);
        t.after(() => renameSync(`${site.root}-away`, site.root));
        const main = join(host, stack.movedMain ?? stack.main);
        await checkSite(site, await site.start(t, ['node', main], { cwd: site.folder }), host);
      });
    }

    if (!stack.dev) return;
    await t.test('in dev, where only the newest code runs after a change', async (t) => {
      site.startAfresh('dev');
      const how = { env: { TIMER: 'on' }, takesPort: stack.dev === 'reloads' };
      const server = await site.start(t, ['npm', 'run', 'dev'], how);
      await checkSite(site, server, site.root);
      site.edit(site.note, 'v1', 'v2');
      await visitUntil(site, server, 'xml v2', 'code v2');
      const before = site.evidence.length;
      const since = () => site.evidence.slice(before);
      await server.until(() => since().length >= 15, 'the timer to run five more rounds');
      assert.deepEqual(new Set(since()), new Set(['xml v2', 'code v2', 'package']));
    });
  });
}
