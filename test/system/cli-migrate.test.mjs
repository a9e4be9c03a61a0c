import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cliSite } from '../cli/support.mjs';
import { startDatabase } from './support/databases.mjs';

const JOBS = `jobs: [{ id: 'hourly', schedule: { every: '1h' }, run() {} }]`;

for (const [kind, scheme, driver, store] of [
  [
    'postgres',
    'postgres',
    'pg',
    'postgresStore(new driver.Pool({ connectionString: url }), options)',
  ],
  ['mariadb', 'mysql', 'mysql2', 'mysqlStore(driver.createPool(url), options)'],
]) {
  test(`migrate moves a site to ${kind} and back, and it carries on at its next slot`, async (t) => {
    const database = await startDatabase(kind);
    t.after(() => database.close());
    const url = `${scheme}://root@127.0.0.1:${database.port}/site`;
    const site = cliSite(t);
    site.install(driver);
    site.config(JOBS);
    await site.text('run', '--due');
    await site.text('queue', 'add', 'later');
    const before = await site.json('list');

    const refused = await site.cli('migrate', '--to', url.replace('root', 'nobody:s3cret'));
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /nobody/);
    assert.doesNotMatch(refused.stdout + refused.stderr, /s3cret/);
    assert.match(
      await site.text('migrate', '--to', url, '--to-prefix', 'a_', '--to-schema', 'cron'),
      /1 job, 1 task, 1 run/,
    );

    site.config(
      `${JOBS}, store: ${store}`,
      `import driver from '${driver}'; import { ${scheme}Store } from 'visitcron/${scheme}';
      const url = '${url}', options = { prefix: 'a_', schema: 'cron' };`,
    );
    assert.deepEqual(await site.json('list'), before);
    // The task is due, and has no handler.
    assert.equal(await site.text('run', '--due'), 'Nothing ran.\n');
    assert.match(await site.text('migrate', '--to', 'back'), /1 job, 1 task, 1 run/);
  });
}
