import assert from 'node:assert/strict';
import { eventually } from './site.mjs';

const LINES = ['first ä😀\0', 'second'];
const SOURCE = `${JSON.stringify(LINES)}.forEach((line) => log(line))`;
const FOREVER = 'new Promise(() => setInterval(() => {}, 1000))';

/** Work of each kind that writes two lines and never ends. A module is at `hang.cjs`. */
export const WRITERS = {
  handler: { handler: 'hang' },
  module: { module: './hang.cjs' },
  'isolated module': { module: './hang.cjs', isolate: true },
  command: { command: [process.execPath, '-e', `const { log } = console; ${SOURCE}; ${FOREVER}`] },
  script: { script: `const { log } = console; ${SOURCE}; await ${FOREVER}` },
};

export const HANG = `module.exports = ({ log }) => { ${SOURCE}; return ${FOREVER}; };`;

/** Each kind as a job and as a task, none of which is tried again. */
export const WORK = Object.entries(WRITERS).map(([kind, action]) => ({
  id: kind.replace(' ', '-'),
  ...action,
  retryInterrupted: false,
}));

/** Reads the output of all of `WORK` from another process, before and after `kill`. */
export async function checkOutputSurvives(reader, kill) {
  const expected = Array(2 * WORK.length).fill(LINES.join('\n'));
  const haveAll = (status) => async () => {
    const runs = await reader.runs({ status });
    const isWhole =
      runs.filter(({ output }) => output.endsWith('second')).length === expected.length;
    return isWhole && runs;
  };
  const shown = (runs) => runs.map(({ output }) => output);
  const running = await eventually(haveAll('running'), 'the output', 40_000, 100);
  assert.deepEqual(shown(running), expected);
  assert.ok(running.every((run) => !run.outputIncomplete && run.steps.length === 0));
  await kill();
  const interrupted = await eventually(haveAll('interrupted'), 'the records', 40_000, 100);
  assert.deepEqual(shown(interrupted), expected);
  assert.ok(interrupted.every((run) => run.outputIncomplete && run.steps.length === 0));
}
