import assert from 'node:assert/strict';
import { join } from 'node:path';
import { checkDefinitions } from 'visitcron/tools';
import {
  between,
  cronjobsXml,
  list,
  quietExpressions,
  quietJobs,
  siteWith,
} from '../harness/inputs.mjs';
import { timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { noop, openCron } from '../harness/site.mjs';

export const title = 'Matrix: definitions';
export const method = 'Reading and checking each format, and registering jobs in a store.';

const suiteXml = (jobs) =>
  `<data><import>${quietExpressions(jobs)
    .map(
      (expression, index) => `<cronjob name="job${index}">
        <classname>wcf\\system\\cronjob\\noop</classname><expression>${expression}</expression>
      </cronjob>`,
    )
    .join('\n')}</import></data>`;
const PACKAGE = `<package name="com.example.bench"><instructions type="install">
  <instruction type="cronjob">jobs.xml</instruction></instructions></package>`;
const iniLine = (index) =>
  `job${index}=at=${between(10, 23)}:${between(10, 59)} recurs=daily event="run report${index}.sh"`;

/** The first file of each is the one that is named. */
const FORMATS = {
  'WCF 1.x': (jobs) => ({ 'cronjobs.xml': cronjobsXml(quietExpressions(jobs)) }),
  'WoltLab Suite': (jobs) => ({ 'cronjob.xml': suiteXml(jobs) }),
  'package.xml': (jobs) => ({ 'package.xml': PACKAGE, 'jobs.xml': suiteXml(jobs) }),
  'EXT.INI': (jobs) => ({
    'EXT.INI': ['[FLDS]', 'scheduling=Yes', '[SCHED]', ...list(jobs, iniLine)].join('\r\n'),
  }),
};

async function read(jobs) {
  const costs = {};
  for (const [format, make] of Object.entries(FORMATS)) {
    const files = make(jobs);
    const path = join(siteWith(files), Object.keys(files)[0]);
    const handlers = { noop, 'com.example.bench/noop': noop };
    const ms = await timed(async () => {
      const found = await checkDefinitions(path, { handlers, count: 1 });
      assert.deepEqual([found.jobs.length, found.problems], [jobs, []]);
    });
    costs[`Read ${format}, per job`] = ms / jobs;
  }
  return costs;
}

async function register(jobs, store) {
  const site = { root: siteWith({}), store, jobs: quietJobs(jobs) };
  const start = async (more) => {
    const cron = openCron({ ...site, ...more });
    const ms = await timed(() => cron.ready());
    assert.equal((await cron.status()).jobs, jobs);
    await cron.close();
    return ms / jobs;
  };
  return {
    'Register, per job': await start(),
    'Start again unchanged, per job': await start(),
    'Start with new schedules, per job': await start({ jobs: quietJobs(jobs) }),
  };
}

export const features = [
  { usual: 100, of: 'jobs', measure: read },
  { usual: 50, of: 'jobs', stores: STORES, measure: register },
];
