// npm run soak -- [--store file|postgres|mariadb|mysql] [--slots N] [--tasks N] [--files N]
//                 [--kills N] [--processes N] [--seed N] [--mutation NAME]
import { parseArgs } from 'node:util';
import { MUTATIONS } from './mutations.mjs';
import { soak } from './soak.mjs';

const SIZES = { slots: 100_000, tasks: 20_000, files: 2000, kills: 1000, processes: 16, seed: 1 };
const names = [...Object.keys(SIZES), 'store', 'mutation'];
const { values } = parseArgs({
  options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
});
const { store = 'file', mutation } = values;

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const sizes = {};
for (const [name, usual] of Object.entries(SIZES)) {
  sizes[name] = Number(values[name] ?? usual);
  const least = name === 'slots' || name === 'processes' ? 1 : 0;
  if (!Number.isInteger(sizes[name]) || sizes[name] < least) {
    refuse(`--${name} must be a whole number from ${least}, but is "${values[name]}"`);
  }
}
if (mutation !== undefined && !Object.hasOwn(MUTATIONS, mutation)) {
  refuse(`--mutation must be one of ${Object.keys(MUTATIONS).join(', ')}`);
}

let reportedAt = Date.now();
function report({ kills, owed }) {
  if (Date.now() - reportedAt < 10_000) return;
  reportedAt = Date.now();
  console.error(`${kills} kills so far, and ${owed} slots and tasks still to run`);
}

// Exit listeners stop the database and delete the scratch folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

let server;
if (store !== 'file') {
  const { DATABASES, startDatabase } = await import('../system/support/databases.mjs');
  if (!DATABASES.includes(store)) {
    refuse(`--store must be file, ${DATABASES.join(', ')}. For mysql, set VISITCRON_MYSQLD`);
  }
  server = await startDatabase(store);
}
try {
  const verdict = await soak({ ...sizes, mutation, database: server?.describe() }, report);
  console.log(
    `${server?.version ?? 'File store'}, ${sizes.processes} processes, seed ${sizes.seed}`,
  );
  for (const table of [verdict.figures, verdict.faults, verdict.problems]) {
    console.log();
    for (const [name, n] of Object.entries(table)) console.log(`${String(n).padStart(8)}  ${name}`);
  }
  for (const example of verdict.examples) console.log(example);
  console.log(verdict.ok ? 'Passed' : 'Failed');
  process.exitCode = verdict.ok ? 0 : 1;
} finally {
  await server?.close();
}
