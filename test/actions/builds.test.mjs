// One site, run from its sources and from what tsc makes of them.
import assert from 'node:assert/strict';
import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cliSite, REPOSITORY } from '../cli/support.mjs';

const CLASSPATHS = {
  source: 'src/jobs/count.ts',
  compiled: 'src/jobs/count.js',
  short: 'jobs/count.js',
  bare: 'jobs/count',
};
const job = (name, classpath, more = '') =>
  `<cronjob name="${name}"><classpath>${classpath}</classpath><expression>@yearly</expression>
  <canbedisabled>1</canbedisabled>${more}</cronjob>`;
const XML = `<data><import>${Object.entries(CLASSPATHS)
  .map(([name, classpath]) => job(name, classpath))
  .join('')}${job('apart', 'src/jobs/count.ts', '<isolate>1</isolate>')}</import></data>`;
const IDS = [...Object.keys(CLASSPATHS), 'inCode', 'apart'];

/** `ending` is that of its imports. Node's type stripping takes only `.ts`. */
function typedSite(t, { type, outDir, rootDir, ending = '.js' }) {
  const site = cliSite(t);
  const compilerOptions = { module: 'nodenext', noCheck: true, outDir, rootDir };
  Object.assign(compilerOptions, { rewriteRelativeImportExtensions: true });
  site.write('package.json', JSON.stringify({ name: 'shop', type }));
  site.write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['src'] }));
  site.write('cronjobs.xml', XML);
  site.write('src/state.ts', 'export const state: { by: string } = { by: "nobody" };');
  site.write(
    'src/visitcron.config.ts',
    `import { createCron } from 'visitcron';
    import { state } from './state${ending}';
    state.by = 'site';
    export default createCron({ jobs: [{ id: 'inCode', schedule: '@yearly', module: 'src/jobs/count.ts' }] });`,
  );
  site.write(
    'src/server.ts',
    `import cron from './visitcron.config${ending}';
    async function main(): Promise<void> {
      await cron.ready();
      const said: string[] = [];
      for (const id of ${JSON.stringify(IDS)}) {
        const { output, error } = await cron.runNow(id);
        said.push(error ?? output.trim());
      }
      const disabled = (await cron.jobs()).filter(({ enabled }) => !enabled).map(({ id }) => id);
      const runs = (await cron.runs({ jobId: 'short' })).length;
      await cron.disable('short');
      await cron.close();
      console.log(JSON.stringify({ said, disabled, runs }));
    }
    main();`,
  );
  const node = async (...args) => {
    const { code, stdout, stderr } = await site.node(args).ended;
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };
  return Object.assign(site, {
    writeJob: (word) =>
      site.write(
        'src/jobs/count.ts',
        `import { state } from '../state${ending}';
        export default (run: { log(...parts: string[]): void }) => run.log('${word}', state.by);`,
      ),
    build: () => node(join(REPOSITORY, 'node_modules/typescript/bin/tsc')),
    serve: async (...args) => JSON.parse(await node(...args)),
  });
}

const TSX = join(REPOSITORY, 'node_modules/tsx/dist/cli.mjs');
/** An isolated module has a process, and so instances, of its own. */
const saying = (word) => IDS.map((id) => `${word} ${id === 'apart' ? 'nobody' : 'site'}`);

for (const layout of [
  { type: 'module', outDir: 'dist', rootDir: 'src' },
  { type: 'commonjs', outDir: 'build', rootDir: '.' },
]) {
  const { type, outDir, rootDir } = layout;
  test(`a site of type ${type} goes between tsx and ${outDir}/, with rootDir ${rootDir}`, async (t) => {
    const site = typedSite(t, layout);
    const server = join(outDir, rootDir === '.' ? 'src' : '.', 'server.js');
    site.writeJob('built');
    await site.build();
    site.writeJob('edited');
    const first = await site.serve(TSX, 'src/server.ts');
    assert.deepEqual(first, { said: saying('edited'), disabled: [], runs: 1 });
    const built = { said: saying('built'), disabled: ['short'] };
    assert.deepEqual(await site.serve(server), { ...built, runs: 2 });
    assert.match(await site.text('run', 'short'), /edited site/);
    assert.match(await site.text('run', 'apart'), /edited nobody/);

    // As Passenger starts a site, by a file that only loads the build.
    site.write('app.cjs', `import(${JSON.stringify(`./${server}`.replaceAll('\\', '/'))});`);
    assert.deepEqual(await site.serve('app.cjs'), { ...built, runs: 4 });

    await site.text('queue', 'add', '--module', 'src/jobs/count.ts');
    renameSync(join(site.root, 'src'), join(site.folder, 'not-deployed'));
    assert.deepEqual(await site.serve(server), { ...built, runs: 5 });
    assert.match(await site.text('run', 'bare'), /built site/);
    await site.text('run', '--due');
    assert.deepEqual(await site.json('queue', 'list'), []);
  });
}

test('a job whose source is gone is missing under tsx, though a build has it', async (t) => {
  const site = typedSite(t, { type: 'commonjs', outDir: 'dist', rootDir: 'src' });
  site.writeJob('built');
  await site.build();
  rmSync(join(site.root, 'src/jobs'), { recursive: true });
  const { code, stderr } = await site.node([TSX, 'src/server.ts']).ended;
  assert.equal(code, 1);
  assert.match(stderr, /its handler was not found/);
});

test('a site runs by Node’s own type stripping, or by tsx where Node has none', async (t) => {
  const site = typedSite(t, { type: 'module', outDir: 'dist', rootDir: 'src', ending: '.ts' });
  site.writeJob('built');
  await site.build();
  site.writeJob('edited');
  const loader = process.features.typescript ? [] : [TSX];
  assert.deepEqual((await site.serve(...loader, 'src/server.ts')).said, saying('edited'));
  // A host may want a JavaScript file to start, and an old build may be lying there.
  site.write('app.cjs', "import('./src/server.ts');");
  assert.deepEqual((await site.serve(...loader, 'app.cjs')).said, saying('edited'));
});

test('a site that is reached through a link knows its build', async (t) => {
  const site = typedSite(t, { type: 'module', outDir: 'build', rootDir: 'src' });
  site.writeJob('built');
  await site.build();
  mkdirSync(join(site.root, 'dist/jobs'), { recursive: true });
  site.write('dist/jobs/count.js', 'export default (run) => run.log("stale");');
  symlinkSync(site.root, join(site.folder, 'current'), 'junction');
  const { said } = await site.serve(join(site.folder, 'current/build/server'));
  assert.deepEqual(said, saying('built'));
});
