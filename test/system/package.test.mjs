// The package as users get it. runtimes.test.mjs takes it to other versions of Node.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { build } from 'esbuild';
import { cronjobsXml } from '../support/site.mjs';
import {
  checkout,
  gitUrl,
  install,
  installOnly,
  packed,
  run,
  siteSource,
} from './support/installed.mjs';

const JOBS = cronjobsXml(
  { classpath: 'lib/Once.class.php', execmultiple: 0 },
  { classpath: 'lib/Each.class.php', execmultiple: 1 },
);
/** Express and Koa are CommonJS too, so any ES module bundle of a site needs this line. */
const BANNER =
  "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);";
const LOADINGS = {
  require: { syntax: 'require' },
  import: { syntax: 'import' },
  'a CommonJS bundle': { syntax: 'require', bundle: { format: 'cjs' } },
  'a minified ES module bundle': {
    syntax: 'import',
    bundle: { format: 'esm', minify: true, banner: { js: BANNER } },
  },
};

const folder = mkdtempSync(join(tmpdir(), 'visitcron-package-'));
after(() => rmSync(folder, { recursive: true, force: true }));
let packing;
const tarball = () => (packing ??= packed(folder));

test('publint finds nothing', async () => {
  await run(checkout, ['npx', '--no', 'publint', 'run', await tarball(), '--strict']);
});

test('arethetypeswrong finds nothing', async () => {
  await run(checkout, ['npx', '--no', 'attw', await tarball()]);
});

describe('a plain install', () => {
  const project = join(folder, 'plain');
  before(async () => installOnly(project, { visitcron: await tarball() }));

  test('adds at most 800 files and folders, which shared hosts count', (t) => {
    const inodes = readdirSync(join(project, 'node_modules'), { recursive: true }).length + 1;
    t.diagnostic(`${inodes} inodes`);
    assert.ok(inodes <= 800, `${inodes} inodes`);
  });

  test('sends statements to a database with no further package', async () => {
    const code = `const query = async (statement) => {
        console.log(statement.text ?? statement);
        process.exit();
      };
      const client = { query, on() {}, off() {}, release() {} };
      const pool = { ...client, totalCount: 0, connect: async () => client };
      require('visitcron').createCron({ store: require('visitcron/postgres').postgresStore(pool) }).ready();`;
    assert.match((await run(project, ['node', '-e', code])).stdout, /select/i);
  });

  test('has the licence of each library that it carries', () => {
    const lib = join(project, 'node_modules/visitcron/dist/lib');
    const notices = readFileSync(join(lib, 'LICENSES.txt'), 'utf8');
    const carried = readdirSync(lib).flatMap((file) => /^(.+)\.js$/.exec(file)?.[1] ?? []);
    assert.ok(carried.includes('kysely'));
    for (const name of carried) {
      const licence = readFileSync(join(checkout, 'node_modules', name, 'LICENSE'), 'utf8');
      assert.ok(notices.includes(`\n${name} `) && notices.includes(licence.trim()), name);
    }
    assert.match(notices, /^iconv-lite \d/m);
  });
});

/** Gives the file to run. A bundle lies where no node_modules can be found. */
async function writeSite(project, framework, { syntax, bundle }) {
  const name = `${framework}.${syntax === 'require' ? 'cjs' : 'mjs'}`;
  const entry = join(project, `${bundle ? 'entry' : 'site'}-${name}`);
  writeFileSync(entry, siteSource(framework, syntax));
  if (!bundle) return entry;
  const outfile = join(mkdtempSync(join(folder, 'bundle-')), name);
  const options = { entryPoints: [entry], outfile, bundle: true, platform: 'node', ...bundle };
  assert.deepEqual((await build({ ...options, logLevel: 'silent' })).warnings, []);
  return outfile;
}

async function mainJob(file) {
  const home = mkdtempSync(join(folder, 'home-'));
  const root = join(home, 'site');
  mkdirSync(root);
  writeFileSync(join(root, 'cronjobs.xml'), JOBS);
  const live = async (...visits) => {
    const { stdout } = await run(root, [process.execPath, file, JSON.stringify(visits)], {
      XDG_STATE_HOME: join(home, 'state'),
    });
    return JSON.parse(stdout);
  };
  const first = await live(['12:30', 0], ['13:00', 2]);
  assert.deepEqual([first.Once, first.Each], [['13:00'], ['13:00']]);
  const { admin, ...second } = await live(['17:01', 5]);
  const Each = ['14:00', '15:00', '16:00', '17:00'];
  assert.deepEqual(second, { page: 'hello', Once: ['17:00'], Each });
  assert.match(admin, /<!doctype html>.*Each/is);
}

const SOURCES = {
  'npm pack': [tarball, { express: '4', koa: '2' }],
  'a git URL': [() => gitUrl(folder), { express: '5', koa: '3' }],
};

for (const [source, [locate, peers]] of Object.entries(SOURCES)) {
  describe(`installed from ${source}`, { concurrency: 2 }, () => {
    const project = join(folder, source);
    before(async () => install(project, await locate(), peers));

    test('it has its licence, its DTD and a working command', async () => {
      const file = (name) => readFileSync(join(project, 'node_modules/visitcron', name), 'utf8');
      assert.match(file('LICENSE'), /^MIT/);
      const dtd = await run(project, ['node', '-p', 'require.resolve("visitcron/cronjobs.dtd")']);
      assert.match(readFileSync(dtd.stdout.trim(), 'utf8'), /ELEMENT cronjob/);
      const next = 'next @daily --timezone UTC --from 2026-01-05T12:00Z --count 1 --json';
      const { stdout } = await run(project, ['npx', '--no', 'visitcron', ...next.split(' ')]);
      assert.deepEqual(JSON.parse(stdout), ['2026-01-06T00:00:00.000Z']);
    });

    test('every entry has the same names by require and by import', async () => {
      const { exports } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
      const entries = Object.keys(exports).filter((name) => exports[name].types);
      const code = `for (const entry of process.argv.slice(1)) import(entry).then((imported) => {
          const names = Object.keys(require(entry));
          assert.ok(names.length > 0 && names.every((name) => imported[name]), entry);
        })`;
      await run(project, [
        process.execPath,
        '-e',
        code,
        ...entries.map((name) => `visitcron${name.slice(1)}`),
      ]);
    });

    for (const framework of ['express4', 'express5', 'koa2', 'koa3']) {
      for (const [loading, how] of Object.entries(LOADINGS)) {
        test(`${framework} by ${loading} catches up after a restart`, async () => {
          const file = await writeSite(project, framework, how);
          await mainJob(file);
        });
      }
    }
  });
}
