import assert from 'node:assert/strict';
import { test } from 'node:test';
import { latch } from '../support/site.mjs';
import { cliSite } from './support.mjs';

const count = (text, part) => text.split(part).length - 1;
const ids = (runs) => runs.map(({ id }) => id);

test('log --follow prints each line once, as it is written, and then how the run ended', async (t) => {
  const site = cliSite(t);
  site.config();
  const gates = [latch(), latch(), latch()];
  const lines = ['line one\n', 'line two \x1b[2J\nline three', `${'x'.repeat(20_000)}\nline four`];
  async function work({ log }) {
    for (const [n, line] of lines.entries()) await (log(line) ?? gates[n]);
    log('line five');
    assert.fail('boom');
  }
  const cron = site.start({ handlers: { work, note: ({ log, args }) => log(args) } });
  for (const args of ['too old', 'recent'])
    await cron.enqueue({ handler: 'note', args, wait: true });
  await cron.enqueue({ handler: 'work', retries: 0 });
  const [text, json] = [[], ['--json']].map((flags) =>
    site.spawn('log', '-f', '-n', '1', ...flags),
  );
  for (const [n, last] of [/line one/, /line three/, /line four/].entries()) {
    await Promise.all([text.says(last), json.says(last)]);
    gates[n].resolve();
  }
  for (const follower of [text, json]) {
    await follower.says(/boom/);
    follower.child.kill('SIGINT');
    assert.equal((await follower.ended).code, 0);
  }
  assert.deepEqual(text.stdout.match(/too old|recent|line \w+|failed|running/g), [
    ...['recent', 'running', 'line one', 'line two', 'line three', 'line four'],
    ...['failed', 'line five'],
  ]);
  assert.match(text.stdout, /\[3,628 characters not kept\]/);
  assert.match(text.stdout, /line one\n {2}\|\n {2}\| line two/);
  assert.equal(count(text.stdout, '\x1b'), 0);
  const events = json.stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    events
      .filter(({ output }) => output)
      .map(({ output, outputOmitted }) => [output.slice(-9), outputOmitted]),
    [
      ['recent', 0],
      ['line one', 0],
      ['ine three', 0],
      ['line four', 3628],
      ['line five', 0],
    ],
  );
});

test('log --follow misses none of a burst of runs, and ends when its reader leaves', async (t) => {
  const site = cliSite(t);
  site.config();
  const cron = site.start({ handlers: { note: ({ log, args }) => log(`note ${args}.`) } });
  const add = (numbers) => cron.enqueueMany(numbers.map((args) => ({ handler: 'note', args })));
  await add([-1]);
  const follower = site.spawn('log', '--follow', '--status', 'succeeded');
  await follower.says(/note -1/);
  await add([...Array(300).keys()]);
  await follower.says(/note 299/);
  assert.equal(count(follower.stdout, 'succeeded'), 301);
  follower.child.stdout.destroy();
  await add([300]);
  assert.equal((await follower.ended).code, 0);
});

test('log --failed includes timeouts, and --since and --until are in the site’s zone', async (t) => {
  const site = cliSite(t);
  site.config(`timezone: 'Europe/Berlin'`);
  const slow = ({ signal }) => new Promise((end) => signal.addEventListener('abort', end));
  const cron = site.start({
    timezone: 'Europe/Berlin',
    handlers: { good() {}, slow, bad: assert.fail },
  });
  for (const id of ['bad', 'good', 'slow']) {
    await cron.enqueue({ id, handler: id, retries: 0, timeout: 20, wait: true });
    site.now += 60_000;
  }
  assert.deepEqual(ids(await site.json('log', '--failed')), ['slow', 'bad']);
  assert.deepEqual(ids(await site.json('log', '--since', '2026-01-05T13:31')), ['slow', 'good']);
  assert.deepEqual(ids(await site.json('log', '--failed', '--until', '2026-01-05T13:31')), ['bad']);
  assert.match((await site.cli('log', '--since', 'yesterday')).stderr, /--since/);
});

test('queue summary and queue list count exactly, and show reveals the address', async (t) => {
  const site = cliSite(t);
  site.config(`handlers: { mail() {} }, limits: { mail: { rate: '100/1h', concurrency: 2 } }`);
  const url = 'http://127.0.0.1:9/hooks/s3cret';
  const mails = Array.from({ length: 1200 }, () => ({ handler: 'mail' }));
  await site.start({ execute: false }).enqueueMany([...mails, { id: 'hook', url }]);
  const summary = await site.text('queue', 'summary');
  assert.match(
    summary,
    /^1,200 +0 +0 +0 +mail\n.*At most 2 at once\n.*At most 100\/1h\n1 .*\(url tasks\)$/m,
  );
  assert.match((await site.cli('queue', 'list', '--handler', 'mail')).stderr, /100 of 1,200\./);
  assert.deepEqual(ids(await site.json('queue', 'list', '--type', 'url')), ['hook']);
  assert.ok((await site.text('queue', 'show', 'hook')).includes(`URL: ${url}`));
});

test('alert test says how each channel fared, and exits with 1 if one failed', async (t) => {
  const site = cliSite(t);
  site.config();
  assert.match((await site.cli('alert', 'test')).stderr, /option "alerts"/);
  site.config('alerts: { handler: ({ args }) => console.log(args.text) }');
  const sent = await site.cli('alert', 'test');
  assert.deepEqual([sent.code, sent.stdout], [0, 'CHANNEL  RESULT\nhandler  sent\n']);
  assert.match(sent.stderr, /Test: This alert/);
  site.config(`alerts: { handler() { throw new Error('no line'); } }`);
  const failed = await site.cli('alert', 'test');
  assert.deepEqual(
    [failed.code, failed.stdout],
    [1, 'CHANNEL  RESULT\nhandler  failed\n  | no line\n'],
  );
});
