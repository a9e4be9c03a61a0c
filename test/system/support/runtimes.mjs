// The programs of test/runtimes, and the ways in which its site is installed, built and started.
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { checkout, installOnly, packed, run } from './installed.mjs';

const home = join(checkout, 'test/runtimes');
const tools = join(home, 'node_modules');
const tool = createRequire(join(home, 'package.json'));
const CLI = 'node_modules/visitcron/dist/cli.js';

export const nodeOf = (name) => join(tools, name, 'bin/node');

export async function installTools() {
  if (!existsSync(tools)) await run(home, ['npm', 'ci', '--prefer-offline']);
}

/** Gives two functions, each of which puts the site with its packages into a new folder. */
export async function installers(folder) {
  await run(join(home, 'blog-jobs'), ['npm', 'pack', '--pack-destination', folder]);
  const dependencies = {
    visitcron: `file:${await packed(folder)}`,
    'blog-jobs': `file:${join(folder, 'blog-jobs-1.0.0.tgz')}`,
  };
  const template = await installOnly(join(folder, 'template'), dependencies);
  const copySite = (root) => cpSync(join(home, 'site'), root, { recursive: true });
  return {
    npm(root) {
      cpSync(template, root, { recursive: true, verbatimSymlinks: true });
      copySite(root);
    },
    async yarn(root) {
      mkdirSync(root);
      copySite(root);
      writeFileSync(join(root, 'package.json'), JSON.stringify({ name: 'a-site', dependencies }));
      const registry = (await run(root, ['npm', 'config', 'get', 'registry'])).stdout.trim();
      const settings = {
        nodeLinker: 'pnp',
        npmRegistryServer: registry.replace(/\/$/, ''),
        globalFolder: join(folder, 'yarn'),
        enableTelemetry: false,
        enableImmutableInstalls: false,
      };
      writeFileSync(join(root, '.yarnrc.yml'), JSON.stringify(settings));
      await run(root, [process.execPath, YARN, 'install']);
    },
  };
}

const YARN = join(tools, '@yarnpkg/cli-dist/bin/yarn.js');

const plainly = (...program) => ({
  installer: 'npm',
  app: [...program, 'app.mjs'],
  cli: [...program, CLI],
});

/** The site starts as by `yarn node`, but with no process of Yarn's that a kill would hit instead. */
const underYarn = (node) => ({
  installer: 'yarn',
  app: [node, '--require=./.pnp.cjs', '--loader=./.pnp.loader.mjs', 'app.mjs'],
  cli: [node, YARN, 'visitcron'],
});

/** The bundle is put where it can find no node_modules. `make` gives the bundler's warnings. */
const bundled = (make) => ({
  ...plainly(process.execPath),
  async build(root) {
    const outfile = join(`${root}-bundle`, 'app.mjs');
    return {
      warnings: await make(join(root, 'app.mjs'), outfile),
      app: [process.execPath, outfile],
    };
  },
});

async function withEsbuild(entry, outfile) {
  const options = { bundle: true, platform: 'node', format: 'esm', minify: true, keepNames: true };
  return (await build({ ...options, entryPoints: [entry], outfile, logLevel: 'silent' })).warnings;
}

async function withRollup(input, file) {
  const warnings = [];
  const bundle = await tool('rollup').rollup({
    input,
    plugins: [
      tool('@rollup/plugin-node-resolve').nodeResolve({
        preferBuiltins: true,
        exportConditions: ['node'],
      }),
      tool('@rollup/plugin-commonjs')(),
      tool('@rollup/plugin-json')(),
    ],
    // A file that is loaded on demand requires the one that loaded it. Vite hides this warning too.
    onwarn: ({ code, message }) => code === 'CIRCULAR_DEPENDENCY' || warnings.push(message),
  });
  await bundle.write({ file, format: 'es', inlineDynamicImports: true });
  return warnings;
}

function withWebpack(entry, outfile) {
  const options = {
    entry,
    mode: 'production',
    target: 'node20',
    experiments: { outputModule: true },
    output: { module: true, path: join(outfile, '..'), filename: 'app.mjs' },
    optimization: { minimize: false },
  };
  return new Promise((resolve, reject) =>
    tool('webpack')(options, (error, stats) => {
      if (error) return reject(error);
      const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
      resolve(
        [...errors, ...warnings].map(({ moduleName, message }) => `${moduleName}: ${message}`),
      );
    }),
  );
}

const NO_REQUIRE_OF_MODULES = '--no-experimental-require-module';

export const SETUPS = {
  'the oldest Node 20': plainly(nodeOf('node20-oldest')),
  'this Node': plainly(process.execPath),
  'this Node, with no require of ES modules': plainly(process.execPath, NO_REQUIRE_OF_MODULES),
  'Node 22.0': plainly(nodeOf('node22-oldest')),
  'Node 22': plainly(nodeOf('node22')),
  'Node 24': plainly(nodeOf('node24')),
  'Node 24, with no require of ES modules': plainly(nodeOf('node24'), NO_REQUIRE_OF_MODULES),
  Bun: plainly(join(tools, 'bun/bin/bun.exe')),
  Deno: plainly(join(tools, 'deno/deno'), 'run', '-A'),
  'Yarn PnP on this Node': underYarn(process.execPath),
  'Yarn PnP on Node 24': underYarn(nodeOf('node24')),
  'an ES module bundle by esbuild': bundled(withEsbuild),
  'an ES module bundle by Rollup': bundled(withRollup),
  'an ES module bundle by webpack': bundled(withWebpack),
};
