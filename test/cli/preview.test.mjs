import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { describe, test } from 'node:test';
import { cronjobsXml } from '../support/site.mjs';
import { cliSite } from './support.mjs';

const WHEN = ['--timezone', 'Europe/Berlin', '--from', '2026-01-05T09:00', '--count', '2'];

describe('next and check', { concurrency: 2 }, () => {
  test('next takes cron or JSON, and reads --from in the given zone', async (t) => {
    const site = cliSite(t);
    assert.deepEqual(await site.json('next', '0 * * * *', ...WHEN), [
      '2026-01-05T09:00:00.000Z',
      '2026-01-05T10:00:00.000Z',
    ]);
    assert.equal(
      await site.text('next', '{"every": "25m"}', ...WHEN),
      'Every 25 minutes, in Europe/Berlin\n  Mon 2026-01-05 09:25:00 GMT+01:00\n  Mon 2026-01-05 09:50:00 GMT+01:00\n',
    );
  });

  test('a mistake is answered in JSON, with its cause', async (t) => {
    const site = cliSite(t);
    for (const [cause, ...args] of [
      [/61/, 'next', '61 * * * *'],
      [/quotes/, 'next', '0', '0', '*', '*', '*'],
      [/--from/, 'next', '@daily', '--from', '2026-02-30'],
      [/--count/, 'next', '@daily', '--count', '1e9'],
      [/Did you mean next/, 'nxt'],
    ]) {
      assert.match((await site.failure(...args)).error, cause);
    }
  });

  test('a slow reader gets all of a long answer, and one that leaves causes no error', async (t) => {
    const site = cliSite(t);
    const args = ['next', '* * * * *', '--count', '30000', '--json'];
    const slow = site.spawn(...args);
    slow.child.stdout.pause();
    const leaving = site.spawn(...args);
    leaving.child.stdout.destroy();
    assert.deepEqual([(await leaving.ended).code, leaving.stderr], [0, '']);
    slow.child.stdout.resume();
    assert.equal(JSON.parse((await slow.ended).stdout).length, 30_000);
  });

  test("both say how another product reads an expression, and name another's form", async (t) => {
    const site = cliSite(t);
    const { stdout, stderr } = await site.cli('next', 'TZ=Asia/Tokyo 0 9 1-7 * 1', ...WHEN);
    assert.match(stdout, /or on Monday, Asia\/Tokyo time\n.*09:00.*\+09:00/);
    assert.match(stderr, /^Note: .*first Monday/);
    const job = (expression) =>
      `<cronjob name="${expression}"><classname>A</classname><expression>${expression}</expression></cronjob>`;
    const jobs = ['0 9 1-7 * 1', 'CRON_TZ=Asia/Tokyo 0 9 * * *', '0 12 * * ? *'].map(job);
    site.write('cronjobs.xml', `<data><import>${jobs.join('')}</import></data>`);
    const checked = await site.cli('check', 'cronjobs.xml', '--no-handlers');
    assert.match(checked.stdout, /Note: .*first Monday.*Asia\/Tokyo time.*AWS.*"0 12 \* \* \*"/s);
  });

  test('check knows the handlers of a config, and opens no store', async (t) => {
    const site = cliSite(t);
    const file = site.write('cronjobs.xml', cronjobsXml({ classpath: 'lib/Tidy.class.php' }));
    const { problems } = await site.failure('check', 'cronjobs.xml');
    assert.deepEqual(
      problems.map(({ level, file }) => [level, file]),
      [['error', file]],
    );
    assert.match(problems[0].message, /handler was not found.*no visitcron\.config\.js/);
    assert.deepEqual((await site.json('check', file, '--no-handlers')).problems, []);

    site.config(`handlers: { Tidy() {} }, jobs: [{ id: 'own', schedule: '@daily', run() {} }]`);
    assert.deepEqual(await site.json('check', 'cronjobs.xml', ...WHEN), {
      jobs: [
        {
          id: 'Tidy',
          handler: 'lib/Tidy.class.php',
          description: '',
          catchUp: 'once',
          canBeEdited: false,
          canBeDisabled: false,
          enabled: true,
          next: ['2026-01-05T09:00:00.000Z', '2026-01-05T10:00:00.000Z'],
          notes: [],
        },
      ],
      problems: [],
    });
    assert.match(await site.text('check'), /^Tidy .*\n.*\nown .*00:00/m);
    assert.deepEqual([site.stateDir, site.home].filter(existsSync), []);
  });
});
