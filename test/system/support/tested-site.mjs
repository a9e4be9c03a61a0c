// A small site with tests of its own, written for each test runner as its users would.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const JOBS = ['common.cjs', 'modern.mjs', 'typed.ts'];

const FILES = {
  'cronjobs.xml': `<data><import>${JOBS.map(
    (file) =>
      `<cronjob><classpath>jobs/${file}</classpath><expression>0 * * * *</expression></cronjob>`,
  ).join('')}</import></data>`,
  'lib/mail.cjs': 'exports.send = () => "sent";',
  'lib/post.mjs': 'export const post = () => "posted";',
  'lib/db.ts': 'export const count = (): string => "counted";',
  'lib/seen.cjs': 'exports.seen = [];',
  'jobs/common.cjs': `const { send } = require('../lib/mail.cjs');
    module.exports = (run) => run.log(send());`,
  'jobs/modern.mjs': `import { post } from '../lib/post.mjs';
    import { seen } from '../lib/seen.cjs';
    export default (run) => { seen.push(new Date().getUTCFullYear()); run.log(post()); };`,
  'jobs/typed.ts': `import type { RunContext } from 'visitcron';
    import { count } from '../lib/db';
    enum Unit { Rows = 'rows' }
    export default class { execute(run: RunContext) { run.log(count(), Unit.Rows); } }`,
};

/** Its text is the test file. The names that it uses are declared there, in the runner's syntax. */
function suite(
  { test, expect, afterEach, mocker, createCron, PermanentError, kit, fs, seen },
  MOCKED,
) {
  const opened = [];
  const open = async (options, how) => {
    opened.push(await kit.testSite({ timezone: 'UTC', logger: { error() {} }, ...options }, how));
    return opened.at(-1);
  };
  const said = (runs) => runs.map(({ output, error }) => error ?? output.trim()).sort();
  const newFolder = () => fs.mkdtempSync(`${process.env.XDG_STATE_HOME}-`);
  afterEach(async () => {
    for (const one of opened.splice(0)) await one.close();
  });

  test('the jobs of the XML run, with the mocks, modules and globals of the test', async () => {
    const site = await open({}, { start: '2027-01-04T12:30' });
    expect(said(await site.advance('30m').visit())).toEqual(MOCKED);
    expect(seen).toEqual([new Date().getUTCFullYear()]);
  });

  test('an isolated module runs, with no mocks', async () => {
    const { cron } = await open({ definitions: [] });
    const run = await cron.enqueue({ module: 'jobs/typed.ts', isolate: true, wait: true });
    expect(said([run])).toEqual(['counted rows']);
  });

  test('retries, steps, sleeps and crashes follow the site’s clock', async () => {
    const calls = [];
    const work = async ({ step, sleep, attempt }) => {
      if (attempt === 1) throw new Error('not yet');
      await step('first', () => calls.push('first'));
      await sleep('rest', '1h');
      await step('second', () => calls.push('second'));
    };
    const site = await open({ definitions: [], handlers: { work } });
    await site.cron.enqueue({ handler: 'work', retries: 3, retryDelay: '1m' });
    await site.visit();
    await site.advance('10m').visit();
    expect(calls).toEqual(['first']);
    await site.crashAt('second').advance('2h').visit();
    expect((await site.visit()).at(-1).status).toBe('succeeded');
    expect(calls).toEqual(['first', 'second', 'second']);
  });

  test('a timeout, a backlog and a failure end', async () => {
    const handlers = {
      hang: () => new Promise(() => {}),
      quick() {},
      read: () => fs.promises.readFile('absent'),
      refuse: () => Promise.reject(new PermanentError('never')),
    };
    const site = await open({ definitions: [], handlers });
    const end = (task) => site.cron.enqueue({ retries: 0, wait: true, ...task });
    expect((await end({ handler: 'hang', timeout: 30 })).status).toBe('timedOut');
    expect((await end({ handler: 'read' })).error).toMatch(/^ENOENT/);
    expect((await end({ handler: 'refuse', retries: 5 })).attempt).toBe(1);
    await site.visit();
    await site.cron.enqueueMany(Array.from({ length: 2000 }, () => ({ handler: 'quick' })));
    expect((await site.visit()).length).toBe(2000);
  });

  test('values keep their types, both ways', async () => {
    const given = [];
    const schedule = { every: '1h' };
    const jobs = [{ id: 'note', schedule, run: ({ scheduledAt }) => given.push(scheduledAt) }];
    const handlers = { note: ({ args }) => given.push(args) };
    const site = await open({ definitions: [], jobs, handlers }, { start: new Date(0) });
    const args = { list: [1, { a: null }] };
    await site.cron.enqueue({ handler: 'note', args: structuredClone(args), wait: true });
    await site.advance('1h').visit();
    expect(given[0]).toStrictEqual(args);
    expect(given[1]).toBeInstanceOf(Date);
    expect((await site.cron.job('note')).schedule).toEqual(schedule);
    await expect(site.cron.runNow('absent')).rejects.toThrow(Error);
    expect(await site.cron.health()).toEqual({ ok: true, problems: [] });
  });

  test('createCron works on the file store, also with two crons and a large task', async () => {
    const stateDir = newFolder();
    const handlers = { size: ({ args, log }) => log(args.length) };
    const crons = [0, 1].map(() => createCron({ stateDir, handlers }));
    opened.push(...crons);
    const tasks = [3, 900_000].map((length) => ({ handler: 'size', args: 'x'.repeat(length) }));
    const runs = await Promise.all(
      crons.map((cron, index) => cron.enqueue({ ...tasks[index], wait: true })),
    );
    expect(said(runs)).toEqual(['3', '900000']);
    expect(said([await crons[0].runNow('typed')])).toEqual([
      MOCKED.find((text) => /rows/.test(text)),
    ]);
    expect((await crons[1].health()).problems).toEqual([]);
  });

  test('schedules follow setSystemTime, with no timer advanced', async () => {
    mocker.useFakeTimers();
    mocker.setSystemTime(new Date('2020-02-03T04:30Z'));
    expect((await open({ definitions: [] })).now.toISOString()).toBe('2020-02-03T04:30:00.000Z');
    const hours = [];
    const run = ({ scheduledAt }) => hours.push(scheduledAt.getUTCHours());
    const jobs = [{ id: 'hourly', schedule: '@hourly', catchUp: 'all', run }];
    const cron = createCron({ stateDir: newFolder(), definitions: [], timezone: 'UTC', jobs });
    opened.push(cron);
    await cron.ready();
    mocker.setSystemTime(new Date('2020-02-03T06:01Z'));
    await cron.runDue();
    expect(hours).toEqual([5, 6]);
    expect((await cron.health()).problems).toEqual([]);
    expect(mocker.getTimerCount()).toBe(0);
    mocker.useRealTimers();
    await cron.runNow('hourly');
  });
}

/** The mocks that each can declare, what the jobs then say, and how a test imports. */
const MOCKS = {
  mail: "'../lib/mail.cjs', () => ({ send: () => 'not sent' })",
  post: "'../lib/post.mjs', () => ({ post: () => 'not posted' })",
  db: "'../lib/db.ts', () => ({ count: () => 'no' })",
};
const JEST = {
  head: `const mocker = jest;
    ${Object.values(MOCKS)
      .map((mock) => `jest.mock(${mock});`)
      .join('\n')}`,
  said: ['no rows', 'not posted', 'not sent'],
};
const KINDS = {
  jest: JEST,
  'ts-jest': { ...JEST, ending: 'ts' },
  'jest-esm': {
    head: `import { jest } from '@jest/globals';
      const mocker = jest;
      mocker.mock(${MOCKS.mail}); mocker.mock(${MOCKS.db});
      mocker.unstable_mockModule(${MOCKS.post});`,
    said: JEST.said,
    type: 'module',
  },
  vitest: {
    head: `import { afterEach, expect, test, vi } from 'vitest';
      const mocker = vi;
      vi.mock(${MOCKS.post}); vi.mock(${MOCKS.db});`,
    // vitest never mocks a `require`.
    said: ['no rows', 'not posted', 'sent'],
    type: 'module',
  },
};

/** With `store`, that store's conformance suite is among the tests. */
export function writeTestedSite(project, { kind, store }) {
  const { head, said, type, ending = 'js' } = KINDS[kind];
  const names = {
    kit: 'visitcron/testing',
    tools: 'visitcron/tools',
    fs: 'node:fs',
  };
  Object.assign(names, {
    '{ createCron, PermanentError }': 'visitcron',
    '{ seen }': '../lib/seen.cjs',
  });
  const imports = Object.entries(names)
    .map(([name, from]) => `const ${name} = ${type ? 'await import' : 'require'}('${from}');`)
    .join('\n');
  const testFile = (before, after) => `// @ts-nocheck
    ${head}
    ${before} ${imports} ${after}
    (${suite})({ test, expect, afterEach, mocker, createCron, PermanentError, kit, fs, seen }, ${JSON.stringify(said)});`;
  const compilerOptions = { target: 'es2022', module: 'commonjs', esModuleInterop: true };
  const files = {
    ...FILES,
    'package.json': JSON.stringify({ name: 'shop', type }),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    [`test/real.test.${ending}`]: testFile('', ''),
    [`test/fake-before.test.${ending}`]: testFile('mocker.useFakeTimers();', ''),
    [`test/fake-after.test.${ending}`]: testFile(
      '',
      "mocker.useFakeTimers({ now: Date.parse('2001-01-01') });",
    ),
  };
  if (store) {
    files[`test/store.test.${ending}`] = `${head} mocker.useFakeTimers(); ${imports}
      kit.storeConformance(
        (name, body) => test(name, body, 60_000),
        () => tools.${store}(fs.mkdtempSync(process.env.XDG_STATE_HOME + '-')),
      );`;
  }
  rmSync(join(project, 'test'), { recursive: true, force: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
}
