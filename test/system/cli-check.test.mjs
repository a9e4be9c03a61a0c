import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cliSite } from '../cli/support.mjs';
import { startDatabase } from './support/databases.mjs';

for (const [kind, scheme, driver, pool] of [
  ['postgres', 'postgres', 'pg', 'new driver.Pool({ connectionString: url })'],
  ['mariadb', 'mysql', 'mysql2', 'driver.createPool(url)'],
]) {
  test(`check goes by the zone that the site has recorded in ${kind}`, async (t) => {
    const database = await startDatabase(kind);
    t.after(() => database.close());
    const site = cliSite(t);
    site.install(driver);
    const configure = (user) =>
      site.config(
        `jobs: [{ id: 'a', schedule: '0 9 * * *', run() {} }], store: ${scheme}Store(${pool})`,
        `import driver from '${driver}'; import { ${scheme}Store } from 'visitcron/${scheme}';
        const url = '${scheme}://${user}@127.0.0.1:${database.port}/site';`,
      );
    configure('nobody');
    const refused = await site.cli('check');
    assert.equal(refused.code, 0);
    assert.match(refused.stderr, /zone could not be read/);

    configure('root');
    assert.match(await site.text('check'), /times in Australia\/Sydney/);
    site.write(
      'app.mjs',
      `import cron from './visitcron.config.mjs'; await cron.ready(); process.exit();`,
    );
    assert.equal((await site.node(['app.mjs'], { env: { TZ: 'Asia/Tokyo' } }).ended).code, 0);
    assert.match(await site.text('check'), /times in Asia\/Tokyo/);
  });
}
