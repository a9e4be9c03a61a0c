// Installs the package outside the checkout, as a user would, and writes small sites that use it.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

export const checkout = join(import.meta.dirname, '../../..');
const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

/** Without what `npm run` has set, which would point a nested npm at the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local)/.test(name),
  ),
);

export async function run(cwd, [program, ...args], more = {}) {
  const options = { cwd, env: { ...env, ...more }, timeout: 240_000 };
  return promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

export async function packed(folder) {
  await run(checkout, ['npm', 'pack', '--ignore-scripts', '--pack-destination', folder]);
  return join(folder, `visitcron-${manifest.version}.tgz`);
}

/** A repository of the working tree, so that changes not yet committed are tested too. */
export async function gitUrl(folder) {
  const repository = join(folder, 'repository');
  const filter = (path) => !['.git', 'node_modules', 'dist'].includes(basename(path));
  cpSync(checkout, repository, { recursive: true, filter });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  await run(repository, ['git', 'init', '-q']);
  await run(repository, ['git', 'add', '.']);
  await run(repository, ['git', ...author, 'commit', '-q', '--no-gpg-sign', '-m', 'Test']);
  return `git+${pathToFileURL(repository)}`;
}

/** `peers` are installed under their own names too, so that npm checks the declared ranges. */
export function install(project, visitcron, peers) {
  return installOnly(project, {
    visitcron,
    ...peers,
    express4: 'npm:express@4',
    express5: 'npm:express@5',
    koa2: 'npm:koa@2',
    koa3: 'npm:koa@3',
  });
}

export async function installOnly(project, dependencies) {
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'a-site', dependencies }));
  await run(project, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund']);
  return project;
}

/**
 * A site that visits itself once at each time in its arguments, waits for the number of runs that
 * follows the time, and prints what it saw.
 */
export function siteSource(framework, syntax) {
  const kind = framework.slice(0, -1);
  const load = (names, from) =>
    syntax === 'require'
      ? `const ${names} = require('${from}');`
      : `import ${names} from '${from}';`;
  const mount = {
    express: `const app = Framework().use(middleware(cron)).use('/admin', page);
      app.use((request, response) => response.end('hello'));`,
    koa: `const app = new Framework().use(middleware(cron));
      app.use((ctx) => (ctx.path === '/admin' ? page(ctx) : (ctx.body = 'hello')));`,
  };
  return `
    ${load('Framework', framework)}
    ${load('{ createCron }', 'visitcron')}
    ${load('{ admin, middleware }', `visitcron/${kind}`)}

    let now;
    const seen = { Once: [], Each: [] };
    const note = (run) => seen[run.jobId].push(run.scheduledAt.toISOString().slice(11, 16));
    const cron = createCron({ timezone: 'UTC', now: () => now, handlers: { Once: note, Each: note } });
    const page = admin(cron, { password: 'secret' });
    ${mount[kind]}

    const server = app.listen(0, '127.0.0.1', async () => {
      const get = async (path, headers) =>
        (await fetch('http://127.0.0.1:' + server.address().port + path, { headers })).text();
      for (const [time, runs] of JSON.parse(process.argv[2])) {
        now = Date.parse('2026-01-05T' + time + 'Z');
        let left = runs;
        const done = runs ? new Promise((end) => cron.on('succeeded', () => --left || end())) : null;
        seen.page = await get('/');
        await (done ?? cron.ready());
      }
      seen.admin = await get('/admin', { authorization: 'Basic ' + btoa('admin:secret') });
      await cron.runDue();
      console.log(JSON.stringify(seen));
      server.close();
    });`;
}
