import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { CLI, cliSite } from './support.mjs';

const ids = (tasks) => tasks.map(({ id }) => id);

/** A site with a config, and a cron on its store that runs nothing. */
function idleSite(t) {
  const site = cliSite(t);
  site.config(`timezone: 'Asia/Tokyo', handlers: { mail() {} }`);
  return { site, cron: site.start({ execute: false }) };
}

/** Three mails and a hook have failed, and one more mail waits. */
async function siteWithFailures(t) {
  const site = cliSite(t);
  site.config();
  const fail = ({ args }) => assert.fail(`No ${args.to}`);
  const cron = site.start({ handlers: { mail: fail, hook: fail } });
  await cron.enqueueMany([
    { id: 'a', handler: 'mail', args: { to: 'ada' }, group: 'news' },
    { id: 'b', handler: 'mail', args: { to: 'bob' } },
    { id: 'c', handler: 'mail', args: { to: 'cy' } },
    { id: 'h', handler: 'hook', args: { to: 'shop' } },
    { id: 'later', handler: 'mail', runAt: new Date('2999-01-01') },
  ]);
  await cron.runDue();
  await cron.close();
  return site;
}

describe('the queue commands', { concurrency: 2 }, () => {
  test('list filters, and says truly how many match', async (t) => {
    const site = await siteWithFailures(t);
    const list = (...flags) => site.cli('queue', 'list', ...flags);
    assert.match((await list('--group', 'news')).stdout, /^TASK.*\na +failed .*\n.*No ada\n$/);
    const mails = ['--handler', 'mail', '--state', 'failed'];
    assert.match((await list(...mails, '-n', '1')).stderr, /These are 1 of 3\./);
    assert.doesNotMatch((await list(...mails, '-n', '3')).stderr, /These are/);
    assert.match((await list(...mails, '--offset', '2')).stderr, /These are 1 of 3\./);
    assert.match((await list('--state', 'failed', '-n', '1')).stderr, /These are 1 of 4\./);
  });

  test('show gives the arguments and the last error', async (t) => {
    const site = await siteWithFailures(t);
    assert.match(await site.text('queue', 'show', 'b'), /No bob\n\nArguments: {\n {2}"to": "bob"/);
    assert.match((await site.failure('queue', 'show', 'x')).error, /no task "x"/);
  });

  test('retry and cancel take a task or filters, and never neither or both', async (t) => {
    const site = await siteWithFailures(t);
    assert.match((await site.failure('queue', 'retry')).error, /queue retry --all/);
    for (const flags of [[], ['a', '--all'], ['--group', ''], ['--all', '--state', 'failed']])
      await site.failure('queue', 'cancel', ...flags);
    assert.equal(await site.text('queue', 'cancel', '--handler', 'hook'), 'Cancelled 1 task.\n');
    assert.equal(await site.text('queue', 'retry', '--group', 'news'), 'Retried 1 task.\n');
    assert.deepEqual(await site.json('queue', 'retry', '--all'), { count: 2 });
    assert.deepEqual(await site.json('queue', 'cancel', '--all'), { count: 4 });
  });

  test('a debounced add says what it did', async (t) => {
    const { site, cron } = idleSite(t);
    const add = (args) =>
      site.text(...'queue add mail --id i --debounce 1h --args'.split(' '), args);
    assert.match(await add('1'), /was submitted\. It starts no sooner than \d/);
    assert.match(await add('2'), /was waiting already, and now has these arguments/);
    assert.equal((await cron.task('i')).args, 2);
  });

  test('add --wait says that only the site can run the task, and gets its result', async (t) => {
    const site = cliSite(t);
    site.config();
    site.write('bill.mjs', 'export default ({ context, log }) => log(context);');
    const cron = site.start({ context: 'from the site', now: Date.now });
    await cron.ready();
    const waiting = site.spawn('queue', 'add', '--module', 'bill.mjs', '--wait');
    await waiting.says(/only the site can run.*"context".*next trigger/s);
    await cron.runDue();
    assert.match((await waiting.ended).stdout, /succeeded.*\n.*from the site/);
  });

  test('a list of large tasks fits a small heap', async (t) => {
    const { site, cron } = idleSite(t);
    const large = 'x'.repeat(1_000_000);
    for (let count = 0; count < 100; count++)
      await cron.enqueue({ handler: 'mail', description: large, args: large.slice(500_000) });
    const args = ['--max-old-space-size=64', CLI, 'queue', 'list', '--json'];
    const { code, stdout, stderr } = await site.node(args).ended;
    assert.equal(code, 0, stderr);
    const tasks = JSON.parse(stdout);
    assert.equal(new Set(ids(tasks)).size, 100);
    assert.equal(tasks[99].description, `${large.slice(0, 4096)}…`);
  });
});

describe('queue add --file', { concurrency: 2 }, () => {
  const TASKS = [
    { id: 'a', args: { to: 'Zoë "}"' } },
    { id: 'b', priority: 'low', runAt: '2999-01-01T09:00' },
  ];
  const LINES = TASKS.map((task) => JSON.stringify(task));
  const FORMS = {
    'lines with a BOM, CRLF and blank lines': `\ufeff${LINES.join('\r\n\r\n')}\r\n`,
    'an array in UTF-16': Buffer.from(`\ufeff${JSON.stringify(TASKS, null, 2)}`, 'utf16le'),
  };
  for (const [form, content] of Object.entries(FORMS)) {
    test(`reads ${form}, with the flags as defaults`, async (t) => {
      const { site, cron } = idleSite(t);
      site.write('tasks', content);
      const add = ['queue', 'add', 'mail', '--priority', 'high', '--file', 'tasks'];
      assert.equal(await site.text(...add), 'Added 2 tasks.\n');
      const [a, b] = [await cron.task('a'), await cron.task('b')];
      assert.deepEqual([a.args, a.priority, b.priority], [TASKS[0].args, 'high', 'low']);
      assert.equal(b.runAt.toISOString(), '2999-01-01T00:00:00.000Z');
      assert.match(await site.text(...add), /^Added 0 tasks\. 2 had an id/);
    });
  }

  test('reads stdin, also with --json', async (t) => {
    const { site } = idleSite(t);
    const adding = site.spawn('queue', 'add', 'mail', '--file', '-', '--json');
    adding.child.stdin.end(LINES.join('\n'));
    assert.deepEqual(ids(JSON.parse((await adding.ended).stdout)), ['a', 'b']);
  });

  test('names the line that is wrong, and adds nothing', async (t) => {
    const { site, cron } = idleSite(t);
    const faults = [
      ['\n', /It is empty/],
      ['{}\n\n{"retrys": 1}', /line 3: .*"retries"/],
      ['[\n{},\n{"id": "a",}]', /line 3: .*not valid JSON/],
      ['{}\n{"id": "a"\n{}', /line 2: .*closing brace/],
      ['[{},\n{}', /line 2: The array has no end/],
      ['{}\n"ada"', /line 2: Write each task as a JSON object/],
      ['{}\n{"runAt": "soon"}', /line 2: .*runAt/],
      ['{}\n{"args": 12345678901234567890}', /line 2: .*would be rounded/],
      [Buffer.from('{}\n{"args": "Zoë"}', 'latin1'), /not UTF-8, at line 2/],
    ];
    const add = ['queue', 'add', 'mail', '--file', join(site.root, 'tasks')];
    assert.match((await site.cli(...add)).stderr, /tasks cannot be read/);
    for (const [content, message] of faults) {
      site.write('tasks', content);
      const { code, stderr } = await site.cli(...add);
      assert.equal(code, 1);
      assert.match(stderr, message);
    }
    assert.deepEqual(await cron.tasks(), []);
  });
});
