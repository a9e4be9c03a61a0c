import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beginBacklog, skewedNow } from '../harness/backlog.mjs';
import { openChild, own, stop } from '../harness/child.mjs';
import { frameworks } from '../harness/frameworks.mjs';
import { siteWith } from '../harness/inputs.mjs';
import { load } from '../harness/load.mjs';
import { alternate, each, pluck, until } from '../harness/measure.mjs';
import { atLeast, atMost } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'The site while work runs';
export const method =
  'wrk against one Express process, which is in turn idle, draining missed minutes and running ' +
  'an isolated job that computes. wrk needs a core too, so the goal for the isolated job is ' +
  'against an idle site beside an unrelated busy process.';

const SPIN = 'for (const end = Date.now() + 60_000; Date.now() < end; );';
let cron;
let begun;
let runs = 0;

export async function serve() {
  const root = siteWith({
    'compute.cjs': `module.exports = () => { require('fs').writeFileSync(__dirname + '/begun', ''); ${SPIN} };`,
  });
  begun = join(root, 'begun');
  const jobs = [
    { id: 'compute', schedule: { at: '2400-01-01T00:00' }, module: 'compute.cjs', isolate: true },
  ];
  cron = openCron({
    root,
    jobs,
    handlers: { noop: () => void runs++ },
    now: skewedNow,
  });
  await cron.ready();
  return frameworks.Express(cron);
}

/** Each starts its work, and gives a function that checks that it lasted and ends it. */
const states = {
  idle: () => () => {},
  async neighbour() {
    const busy = own(spawn(process.execPath, ['-e', `require('fs').writeSync(1, '.'); ${SPIN}`]));
    await once(busy.stdout, 'data');
    return () => stop(busy);
  },
  async backlog() {
    const end = await beginBacklog(cron, 'noop');
    runs = 0;
    return () => {
      assert.ok(runs > 0);
      return end();
    };
  },
  async isolated() {
    await cron.runNow('compute', { wait: false });
    await until(() => existsSync(begun));
    return async () => {
      assert.ok((await cron.job('compute')).running);
      await cron.cancelRun('compute');
      rmSync(begun);
    };
  },
};

let leaving;

export async function enter(state) {
  leaving = await states[state]();
}

export async function leave() {
  await leaving();
  await cron.runDue();
}

export async function* rows() {
  const site = openChild(import.meta.url);
  const port = await site.call('serve');
  await load(port, 32, size(1500, 100));
  for (const connections of [1, 32]) {
    const trial = async (state) => {
      await site.call('enter', state);
      const figures = await load(port, connections, size(1200, 200));
      await site.call('leave');
      return figures;
    };
    const samples = await alternate(5, each(Object.keys(states), trial));
    for (const [state, work, other, against, judged] of [
      ['backlog', 'A backlog drains', 'idle', 'idle', true],
      ['isolated', 'An isolated job computes', 'neighbour', 'idle, beside a busy process', true],
      ['isolated', 'An isolated job computes', 'idle', 'idle', false],
    ]) {
      for (const [key, unit, goal] of [
        ['rate', 'req/s', atLeast(0.8)],
        ['p99', 'ms', atMost(1.5)],
      ]) {
        yield {
          work: `${work}: ${key}, ${connections} connection${connections > 1 ? 's' : ''}`,
          unit,
          ours: pluck(samples[state], key),
          against,
          theirs: pluck(samples[other], key),
          goal: judged ? goal : undefined,
        };
      }
    }
  }
}
