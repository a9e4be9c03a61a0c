// Bundles src/ and adapters/ into a few CommonJS files in dist/, with source maps and types.
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { posix, relative } from 'node:path';
import { build } from 'rolldown';
import { writeDeclarations } from './declarations.mjs';
import { deferRequires } from './defer-requires.mjs';
import { findBuiltins } from './find-builtins.mjs';
import { BUNDLED, bundleLibraries } from './libraries.mjs';
import { nodeCheck } from './node-check.mjs';
import { realTime } from './real-time.mjs';

const ENTRIES = {
  index: 'src/index.ts',
  express: 'adapters/express.ts',
  koa: 'adapters/koa.ts',
  fastify: 'adapters/fastify.ts',
  fetch: 'adapters/fetch.ts',
  testing: 'src/testing/index.ts',
  postgres: 'src/postgres.ts',
  mysql: 'src/mysql.ts',
  tools: 'src/tools.ts',
  cli: 'src/cli/main.ts',
  'xml-thread': 'src/definitions/xml-thread.ts',
  'document-thread': 'src/queue/document-thread.ts',
};

/**
 * What is used together is one file, since finding and opening a file costs more than parsing it.
 * Each takes the modules that match and all that they import, less what an earlier one took.
 */
const CHUNKS = {
  start: /^src\/(index|routes\/route|routes\/snippet)\.ts/,
  idle: /^src\/(runtime\/runtime|schedule\/duration)\.ts/,
  // The entry of a thread acts as it loads, so it must stay a file of its own.
  engine:
    /^src\/(schedule|definitions|actions|store|engine|queue|api|alerts|runtime)\/(?!sql\/|\w+-thread)/,
  routes: /^src\/routes\/|^adapters\/serve\/node/,
  sql: /^src\/store\/sql\/(?!store\.ts)/,
};
const groups = Object.entries(CHUNKS).map(([name, pattern]) => ({
  name,
  test: (id) => pattern.test(relative('.', id).replaceAll('\\', '/')),
}));

/** Once these have loaded they must go on working, though a deploy may take the files away. */
const outlivesDeploys = (chunk, path) =>
  ['idle', 'engine'].includes(chunk) && /^\.\/(?!lib\/)/.test(path);
/** Every start uses these at once, so putting them off would only cost time. */
const isForStart = (chunk, path) =>
  path.startsWith('./start-') || (chunk === 'start' && path.startsWith('node:'));
const isEager = (chunk, path) => outlivesDeploys(chunk, path) || isForStart(chunk, path);

process.chdir(`${import.meta.dirname}/..`);
const { dependencies, engines, exports } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
await bundleLibraries();
const { output } = await build({
  input: ENTRIES,
  platform: 'node',
  preserveEntrySignatures: 'strict',
  external: [...BUNDLED, ...Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`))],
  transform: { target: 'node20' },
  plugins: [
    realTime(),
    deferRequires(isEager),
    findBuiltins(),
    nodeCheck(engines.node.replace('>=', '')),
  ],
  experimental: { attachDebugInfo: 'none' },
  output: {
    dir: 'dist',
    format: 'cjs',
    paths: Object.fromEntries(BUNDLED.map((name) => [name, `./lib/${name}.js`])),
    strict: true,
    sourcemap: true,
    minify: false,
    generatedCode: { symbols: false },
    externalLiveBindings: false,
    comments: { jsdoc: false },
    postBanner: ({ name }) => (name === 'cli' ? '#!/usr/bin/env node' : ''),
    codeSplitting: { groups },
  },
});
const stray = output
  .flatMap(({ moduleIds = [] }) => moduleIds)
  .find((id) => /node_modules/.test(id));
if (stray) throw new Error(`${stray} is neither a dependency nor listed in scripts/libraries.mjs.`);
chmodSync('dist/cli.js', 0o755);

const entryTypes = Object.values(exports).flatMap(({ types }) => types ?? []);
writeDeclarations(
  'dist/types',
  entryTypes.map((file) => posix.relative('dist/types', file)),
);
