import assert from 'node:assert/strict';
import { siteWith } from '../harness/inputs.mjs';
import { timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Matrix: long runs';
export const method =
  'One run that makes that many calls of each kind, in the process and isolated. To resume, a ' +
  'run takes its steps, sleeps for 20 ms, and passes the saved steps again.';

const MODULE = `
  const each = async (count, call) => { for (let n = 0; n < count; n++) await call(n); };
  const steps = ({ step }, count) => each(count, (n) => step('row ' + n, () => n));
  const kinds = {
    Steps: steps,
    'Steps, and resuming after them': async (run, count) => {
      await steps(run, count);
      await run.sleep('rest', 20);
    },
    Checkpoints: ({ step }, count) => step('rows', ({ checkpoint }) => each(count, checkpoint)),
    'Progress and output': ({ progress, log }, count) =>
      each(count, (n) => (progress(n, count), log('row', n))),
  };
  module.exports = async (run) => {
    await kinds[run.args.kind](run, run.args.count);
    run.log('done');
  };`;
const KINDS = ['Steps', 'Steps, and resuming after them', 'Checkpoints', 'Progress and output'];

async function measure(count, store) {
  const cron = openCron({ root: siteWith({ 'long.cjs': MODULE }), store });
  await cron.ready();
  const costs = {};
  for (const isolate of [false, true]) {
    for (const kind of KINDS) {
      const task = { module: 'long.cjs', isolate, args: { kind, count }, wait: true };
      const ms = await timed(async () => assert.match((await cron.enqueue(task)).output, /done$/));
      costs[`${kind}${isolate ? ', isolated' : ''}, per call`] = ms / count;
    }
  }
  await cron.close();
  return costs;
}

export const features = [{ usual: 30, of: 'calls', stores: STORES, measure }];
