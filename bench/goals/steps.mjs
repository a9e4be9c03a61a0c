import { fileURLToPath } from 'node:url';
import { runContender } from '../harness/contender.mjs';
import { alternate, each, pluck } from '../harness/measure.mjs';
import { atLeast } from '../harness/report.mjs';

export const title = 'Durable steps';
export const method =
  'Runs of 100 no-op steps, each from its submission until its end is recorded, in a fresh ' +
  'process and an empty store each time. Every side runs on Node 24, since OpenWorkflow needs ' +
  '`node:sqlite`. The file store syncs each enqueue, and writes each save to its journal without ' +
  'a sync: a save survives `kill -9`, but not a power cut. OpenWorkflow on SQLite syncs every ' +
  'commit by default, so it is also shown with `synchronous=NORMAL`, which promises what the ' +
  'file store does. On PostgreSQL, with its defaults, every side commits each save before the ' +
  'run goes on. OpenWorkflow also commits the start of each step. No side waits for a poll: ' +
  "OpenWorkflow's worker is driven by `tick`, and DBOS's workflow is called directly.";

const url = new URL('../workflows/trial.mjs', import.meta.url).href;
const execPath = fileURLToPath(new URL('../node_modules/node/bin/node', import.meta.url));
const widths = [1, 10];
const CONTENDERS = {
  'File store': { engine: 'visitcron', kind: 'file' },
  'OpenWorkflow on SQLite': { engine: 'openworkflow', synchronous: 'FULL' },
  'OpenWorkflow on SQLite, `NORMAL`': { engine: 'openworkflow', synchronous: 'NORMAL' },
  'PostgreSQL store': { engine: 'visitcron', kind: 'postgres' },
  'OpenWorkflow on PostgreSQL': { engine: 'openworkflow', kind: 'postgres' },
  DBOS: { engine: 'dbos', kind: 'postgres' },
};
const COMPARISONS = [
  ['File store', 'OpenWorkflow on SQLite', atLeast(10)],
  ['File store', 'OpenWorkflow on SQLite, `NORMAL`'],
  ['PostgreSQL store', 'OpenWorkflow on PostgreSQL', atLeast(2)],
  ['PostgreSQL store', 'DBOS', atLeast(2)],
];

export async function* rows() {
  const trial = (name) => runContender(url, 'trial', { ...CONTENDERS[name], widths, execPath });
  const samples = await alternate(3, each(Object.keys(CONTENDERS), trial));
  for (const [store, against, goal] of COMPARISONS) {
    for (const width of widths) {
      yield {
        work: `${store}: ${width} at once`,
        unit: 'steps/s',
        ours: pluck(samples[store], width),
        against,
        theirs: pluck(samples[against], width),
        goal,
      };
    }
  }
}
