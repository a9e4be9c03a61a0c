import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { portOf } from '../harness/frameworks.mjs';
import { list, siteWith } from '../harness/inputs.mjs';
import { inFlight, timed } from '../harness/measure.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Matrix: actions';
export const method = 'Tasks of each kind of action, 4 at once, and one script with a long output.';

async function run(cron, task) {
  const { status, error, output } = await cron.enqueue({ ...task, wait: true });
  assert.equal(status, 'succeeded', error);
  return output;
}

async function manyTasks(count, store) {
  const server = createServer((_request, response) => response.end('done'));
  const url = `http://127.0.0.1:${await portOf(server.listen(0, '127.0.0.1'))}/`;
  const root = siteWith({ 'task.cjs': "module.exports = ({ log }) => log('done');" });
  const cron = openCron({ root, store });
  await cron.ready();
  const costs = {};
  for (const [name, task] of Object.entries({
    Module: { module: 'task.cjs' },
    'Isolated module': { module: 'task.cjs', isolate: true },
    URL: { url },
    Command: { command: ['echo', 'done'] },
    'JavaScript script': { script: "ScriptQ.Echo('done');" },
  })) {
    const all = () => inFlight(4, count, async () => assert.match(await run(cron, task), /done/));
    costs[`${name}, per task`] = (await timed(all)) / count;
  }
  await cron.close();
  server.close();
  return costs;
}

async function longScript(lines, store) {
  const cron = openCron({ store });
  await cron.ready();
  const script = list(lines, (line) => `ScriptQ.Echo('line ${line}');`).join('\n');
  const ms = await timed(async () => assert.match(await run(cron, { script }), /line \d/));
  await cron.close();
  return { 'A script that prints, per line': ms / lines };
}

export const features = [
  { usual: 1, of: 'task', stores: ['file'], measure: manyTasks },
  { usual: 200, of: 'lines', stores: ['file'], measure: longScript },
];
