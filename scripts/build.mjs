// Compiles src/ and adapters/ into dist/, one CommonJS file for each source file.
import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
const root = dirname(import.meta.dirname);
const typescript = require.resolve('typescript/package.json');
const tsc = join(dirname(typescript), require(typescript).bin.tsc);

rmSync(join(root, 'dist'), { recursive: true, force: true });
const { status } = spawnSync(process.execPath, [tsc], { cwd: root, stdio: 'inherit' });
if (status !== 0) process.exit(1);

// What is loaded before a site can answer becomes one file, since finding and opening each costs
// more than running it. What those files load late, by `require`, stays where it is.
const lateLoads = {
  name: 'late-loads',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ kind }) =>
      kind === 'require-call' ? { external: true } : null,
    ),
};
const entry = join(root, 'dist/src/index.js');
const names = Object.keys(require(entry));
// Plain assignments load sooner than the getters that the bundler would write for exports.
const contents = `import { ${names} } from './index.ts';
${names.map((name) => `exports.${name} = ${name};`).join('\n')}`;
await build({
  stdin: { contents, resolveDir: join(root, 'src') },
  outfile: entry,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 120,
  logOverride: { 'commonjs-variable-in-esm': 'silent' },
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  plugins: [lateLoads],
});

writeFileSync(join(root, 'dist/cli.js'), "#!/usr/bin/env node\nrequire('./src/cli/main.js');\n", {
  mode: 0o755,
});
