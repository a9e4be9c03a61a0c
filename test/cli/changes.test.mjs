import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { cliSite, GREETED, GREETING, logAfterPickup } from './support.mjs';

describe('changing jobs and tasks', { concurrency: 2 }, () => {
  test('edits and toggles last until reset, and a locked job refuses them', async (t) => {
    const site = cliSite(t);
    site.config(`jobs: [
      { id: 'free', schedule: '@daily', run() {} },
      { id: 'locked', schedule: '@daily', run() {}, canBeDisabled: false },
    ]`);
    const schedule = '{"repeat": "monthly", "nth": 3, "weekdays": ["wed"], "time": "08:00"}';
    assert.match(
      await site.text('edit', 'free', '--schedule', schedule, '--retries', '2'),
      /third Wednesday/,
    );
    const disabled = await site.json('disable', 'free');
    assert.deepEqual([disabled.enabled, disabled.retries], [false, 2]);
    assert.match(await site.text('enable', 'free'), /^free +enabled/m);
    const reset = await site.json('reset', 'free');
    assert.deepEqual([reset.schedule, reset.retries], ['@daily', 0]);
    assert.match((await site.failure('disable', 'locked')).error, /cannot be disabled/);
    assert.match((await site.failure('log', 'fre')).error, /no job "fre"/);
  });

  test('a scheduled URL waits for a trigger and a pause, and its password is never shown', async (t) => {
    const site = cliSite(t);
    site.config();
    const seen = [];
    const server = createServer(({ headers }, response) => {
      seen.push([headers.authorization, headers['x-key']]);
      response.end('page');
    }).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}/`;
    const request = [
      '--url',
      url,
      '--auth',
      'me:s3:cret',
      '--header',
      'X-Key: s3cret',
      '--capture',
      '>page.txt',
    ];
    const made = await site.text(
      'schedule',
      'warm',
      '--schedule',
      '{"every":"1h"}',
      ...request,
      '--json',
    );
    await site.text('pause');
    assert.match(await site.text('run', '--due'), /paused/);
    assert.deepEqual(seen, []);
    await site.text('resume');
    const ran = await site.text('run', '--due');
    assert.match(ran, /succeeded .* warm, .*code 200/);
    assert.deepEqual(seen, [[`Basic ${btoa('me:s3:cret')}`, 's3cret']]);
    assert.equal(readFileSync(join(site.root, 'page.txt'), 'utf8'), 'page');
    assert.doesNotMatch(made + ran, /cret/);
    await site.text('remove', 'warm');
    assert.equal(await site.text('list'), 'No jobs.\n');
  });

  test('tasks are added, listed, retried and cancelled', async (t) => {
    const site = cliSite(t);
    site.config(
      `timezone: 'Asia/Tokyo', handlers: { mail({ args }) { throw new Error('No ' + args.to); } }`,
    );
    const add = ['queue', 'add', 'mail', '--id', 'm', '--args', '{"to":"ada"}'];
    assert.deepEqual(await site.json(...add, '--run-at', '2999-01-01T09:00'), {
      id: 'm',
      added: true,
    });
    assert.match(await site.text(...add), /already/);
    assert.equal((await site.start().tasks())[0].runAt.toISOString(), '2999-01-01T00:00:00.000Z');
    await site.text('queue', 'retry', 'm');
    assert.equal((await site.failure('run', '--due')).failed, 1);
    assert.match(await site.text('queue', 'list'), /^m +failed .*\n {2}\| Error: .*No ada/m);
    await site.text('queue', 'cancel', 'm');
    assert.match((await site.failure('queue', 'cancel', 'm')).error, /no task "m"/);
  });

  test('a script saved as UTF-16 runs with its arguments', async (t) => {
    const site = cliSite(t);
    site.config();
    site.write('echo.js', Buffer.from('\ufeffScriptQ.Echo("ä" + ScriptQ.JobArguments)', 'utf16le'));
    const run = await site.json(
      'queue',
      'add',
      '--script',
      'echo.js',
      '--arg',
      '1',
      '--arg',
      '2',
      '--wait',
    );
    assert.equal(run.output.trim(), 'ä1,2');
  });

  test('a document in the pickup folder runs after a visit, and log shows its lines', async (t) => {
    assert.match(await logAfterPickup(cliSite(t), GREETING), GREETED);
  });
});
