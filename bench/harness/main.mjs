import { randomInt } from 'node:crypto';
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    seed: { type: 'string' },
    rounds: { type: 'string' },
    baseline: { type: 'string' },
  },
});

const namesIn = (folder) =>
  readdirSync(new URL(`../${folder}`, import.meta.url)).map((file) => file.replace('.mjs', ''));
const goals = namesIn('goals');
const matrix = namesIn('matrix').map((name) => `matrix/${name}`);
const groups = { goals, matrix };
const names = (positionals.length ? positionals : ['goals', 'matrix']).flatMap((name) =>
  Object.hasOwn(groups, name) ? groups[name] : name,
);
const known = [...goals, ...matrix];
const unknown = names.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Try goals, matrix, ${known.join(', ')}.`);
  process.exit(2);
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'visitcron-bench-')));
const seed = values.seed ?? String(randomInt(1e9));
// Child processes inherit these, and the modules below read them as they load.
process.env.BENCH_SETTINGS = JSON.stringify({ ...values, seed, scratch });
process.env.XDG_STATE_HOME = join(scratch, 'xdg');
process.env.NODE_ENV = 'production';
const { stopChildren } = await import('./child.mjs');
const { stopServers } = await import('./servers.mjs');
const { printGoals, printMachine, printSummary } = await import('./report.mjs');
const { runMatrix } = await import('./matrix.mjs');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

printMachine();
for (const name of names) {
  const began = performance.now();
  const url = new URL(`../${goals.includes(name) ? 'goals/' : ''}${name}.mjs`, import.meta.url);
  try {
    const benchmark = await import(url);
    console.log(`\n## ${benchmark.title}\n\n${benchmark.method} (\`npm run bench -- ${name}\`)\n`);
    if (benchmark.features) await runMatrix(url.href, benchmark.features);
    else await printGoals(benchmark.rows());
  } catch (error) {
    // Work that was not done is a failure. A missed goal is only a figure.
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
  await stopChildren();
  await stopServers();
  console.error(`[${name}: ${Math.round((performance.now() - began) / 1000)} s]`);
}
printSummary();
