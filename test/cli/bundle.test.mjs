import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { cronjobsXml } from '../support/site.mjs';
import { cliSite } from './support.mjs';

const BUNDLE = 'visitcron.bundle.mjs';
const says = (words) => `module.exports = ({ log }) => log('${words}');`;

/** A site with a job of its own, and one in each of two packages. */
function shop(t, options = '') {
  const site = cliSite(t);
  site.write('package.json', '{ "name": "shop" }');
  site.write(
    'cronjobs.xml',
    cronjobsXml({ classpath: 'jobs/Own.js', description: 'Größe `$1` \\n' }),
  );
  site.write('jobs/Own.js', says('own'));
  for (const [name, more] of [
    ['open', {}],
    ['@acme/closed', { exports: {} }],
  ]) {
    const manifest = { name, cronjobs: 'acp/cronjobs.xml', ...more };
    site.write(`node_modules/${name}/package.json`, JSON.stringify(manifest));
    site.write(`node_modules/${name}/acp/cronjobs.xml`, cronjobsXml({ classpath: 'lib/Job.js' }));
    site.write(`node_modules/${name}/lib/Job.js`, says(name));
  }
  const packages = "packages: ['open', '@acme/closed']";
  site.config(`bundle, ${packages}, ${options}`, `import bundle from './${BUNDLE}';`);
  site.read = () => readFileSync(join(site.root, BUNDLE), 'utf8');
  site.bundle = async () =>
    (await import(`${pathToFileURL(join(site.root, BUNDLE))}?${Math.random()}`)).default;
  /** A cron in an empty folder, as on a host that has only the build. */
  site.deployed = async (more) => {
    const root = join(site.folder, 'host');
    mkdirSync(root, { recursive: true });
    const bundle = await site.bundle();
    return site.start({ root, bundle, packages: ['open', '@acme/closed'], ...more });
  };
  return site;
}

const messages = async (cron) => (await cron.health()).problems.map(({ message }) => message);

describe('a bundle', { concurrency: 2 }, () => {
  test('carries the jobs of the site, its packages and its code to a folder with no files', async (t) => {
    const site = shop(t, "jobs: [{ id: 'code', schedule: '@daily', module: \"jobs/it's.js\" }]");
    site.write("jobs/it's.js", says('code'));
    await site.text('bundle');
    assert.match(site.read(), /import\('open\/lib\/Job\.js'\)/);
    assert.match(site.read(), /import\('\.\/node_modules\/@acme\/closed\/lib\/Job\.js'\)/);
    const jobs = [{ id: 'code', schedule: '@daily', module: "jobs/it's.js" }];
    const cron = await site.deployed({ jobs });
    const outputs = {};
    for (const { id } of await cron.jobs()) outputs[id] = (await cron.runNow(id)).output;
    assert.deepEqual(outputs, {
      Own: 'own',
      'open/Job': 'open',
      '@acme/closed/Job': '@acme/closed',
      code: 'code',
    });
    assert.equal((await cron.job('Own')).description, 'Größe `$1` \\n');
    assert.equal((await cron.enqueue({ module: 'jobs/Own.js', wait: true })).output, 'own');
    assert.deepEqual(await messages(cron), []);
  });

  test('leaves out comments, and the parts of EXT.INI that define no job', async (t) => {
    const definitions = ['cronjobs.xml', 'EXT.INI'];
    const site = shop(t, `definitions: ${JSON.stringify(definitions)}`);
    const xml = cronjobsXml({ classpath: 'jobs/Own.js', description: 'Größe' });
    const declared = xml.replace('?>', ' encoding="ISO-8859-1"?><!-- ftp\nhunter2 -->');
    site.write('cronjobs.xml', Buffer.from(declared, 'latin1'));
    const ini = [
      ...['[FLDS]', 'adminpw=hunter2', 'scheduling=Yes ; hunter2', '[USERS]', 'ann=hunter2'],
      ...[
        '[SCHED]',
        '; hunter2',
        'token=at=21:40 pw=hunter2 recurs=daily event="run echo a;b" ; hunter2',
      ],
    ];
    site.write('EXT.INI', ini.join('\r\n'));
    await site.text('bundle');
    assert.doesNotMatch(site.read(), /hunter2/);
    const cron = await site.deployed({ definitions });
    assert.equal((await cron.job('Own')).description, 'Größe');
    const { enabled, source } = await cron.job('token');
    assert.deepEqual([enabled, source.line], [true, 8]);
    assert.deepEqual(await messages(cron), []);
    const beside = site.start({ definitions, bundle: await site.bundle() });
    assert.doesNotMatch(String(await messages(beside)), /another version/);
  });

  test("is not written with a job's secret, unless that is allowed", async (t) => {
    const site = shop(t, "definitions: ['cronjobs.xml', 'EXT.INI']");
    const secret = [
      'http://ann:hunter2@shop.test/a',
      'https://shop.test/a?key=hunter2',
      'run mysqldump -u ann -phunter2 shop',
      'run PGPASSWORD=hunter2 pg_dump shop',
      'run pg_dump postgres://ann:hunter2@db/shop',
      'run ./sync --api-key hunter2',
      'run curl -u ann:hunter2 shop.test',
      "run curl -H 'Authorization: Bearer hunter2' shop.test",
    ];
    const harmless = [
      'https://shop.test/a?page=2',
      'run mysqldump -P3306 -p$PW --password=$PW shop',
      "run curl -H 'Authorization: Bearer $KEY' https://shop.test/?token=$KEY",
      'run mkdir -pv tokens && ./expire-token now',
      'run pg_dump --no-password shop',
    ];
    const lines = [...secret, ...harmless].map(
      (event, n) => `j${n}=at=1:00 recurs=daily event="${event}"`,
    );
    site.write('EXT.INI', ['[SCHED]', ...lines].join('\n'));
    const args = '{"user": "ann", "smtpPassword": "hunter2"}';
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'jobs/Own.js', args }));
    const { code, stderr } = await site.cli('bundle');
    assert.equal(code, 1);
    assert.match(stderr, /cronjobs\.xml.*seems to hold a password/);
    const named = [...stderr.matchAll(/EXT\.INI:(\d+)/g)].map(([, line]) => Number(line));
    assert.deepEqual(
      named,
      secret.map((_, n) => n + 2),
    );
    assert.doesNotMatch(stderr + site.read(), /hunter2/);
    await site.text('bundle', '--allow-secrets');
    assert.match(site.read(), /hunter2/);
  });

  for (const encoding of ['latin1', 'utf16le']) {
    test(`carries a file in ${encoding}`, async (t) => {
      const site = shop(t);
      const xml = cronjobsXml({ classpath: 'jobs/Own.js', description: 'Größe' });
      const declared = xml.replace('?>', ' encoding="ISO-8859-1"?>');
      site.write(
        'cronjobs.xml',
        Buffer.from(encoding === 'latin1' ? declared : `\ufeff${xml}`, encoding),
      );
      await site.text('bundle');
      assert.equal((await (await site.deployed()).job('Own')).description, 'Größe');
    });
  }

  test('gives way to a file on disk, and warns while the two differ in more than line ends', async (t) => {
    const site = shop(t);
    await site.text('bundle');
    const start = async () => site.start({ bundle: await site.bundle() });
    const xml = readFileSync(join(site.root, 'cronjobs.xml'), 'utf8');
    site.write('cronjobs.xml', xml.replaceAll('\n', '\r\n'));
    assert.deepEqual(await messages(await start()), []);

    site.write('cronjobs.xml', xml.replace('Größe', 'Edited'));
    const cron = await start();
    assert.match((await cron.job('Own')).description, /Edited/);
    assert.match(String(await messages(cron)), /Run "visitcron bundle"/);
    assert.match(await site.text('check'), /Run "visitcron bundle"/);
    await site.text('bundle');
    assert.deepEqual(await messages(await start()), []);
  });

  test('does not hide a package that was added after it was written', async (t) => {
    const site = shop(t);
    await site.text('bundle');
    const cron = await site.deployed({ packages: ['open', 'newer'] });
    assert.match(String(await messages(cron)), /"newer" is not installed/);
  });

  test('is left alone if it is up to date, and if a definition is broken, which stops a build', async (t) => {
    const site = shop(t);
    await site.text('bundle');
    const written = () => statSync(join(site.root, BUNDLE)).mtimeMs;
    const before = written();
    await site.text('bundle');
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'jobs/Own.js', startminute: 61 }));
    assert.match((await site.failure('bundle')).error, /not changed.*cronjobs\.xml:\d+/s);
    assert.equal(written(), before);
  });

  test('drops a module that is gone, and names one that it cannot carry', async (t) => {
    const site = shop(t);
    await site.text('bundle');
    rmSync(join(site.root, 'jobs/Own.js'));
    site.write('jobs/Heavy.js', says('heavy'));
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'jobs/Heavy.js', isolate: 1 }));
    assert.match((await site.cli('bundle')).stderr, /jobs\/Heavy\.js runs isolated/);
    assert.doesNotMatch(site.read(), /import\('\.\/jobs/);
    assert.match(String(await messages(await site.deployed())), /"Heavy".*was not found/);
  });

  test('is renewed when the config needs what only the framework has', async (t) => {
    const site = shop(t);
    await site.text('bundle');
    site.config('bundle', `import '$env/dynamic/private'; import bundle from './${BUNDLE}';`);
    site.write('jobs/New.js', says('new'));
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'jobs/New.js' }));
    const { files, modules } = await site.json('bundle');
    assert.equal(files.length, 3);
    assert.ok(modules.includes('jobs/New.js'));
  });

  test('then still takes the default files: a first cronjobs.xml, and no EXT.INI', async (t) => {
    const site = shop(t);
    rmSync(join(site.root, 'cronjobs.xml'));
    await site.text('bundle');
    site.config('', "import '$env/static/private';");
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'jobs/Own.js' }));
    site.write('EXT.INI', 'of another program');
    for (let build = 0; build < 2; build++)
      assert.ok((await site.json('bundle')).files.includes('cronjobs.xml'));
  });

  test('says what to add to a config that does not import it', async (t) => {
    const site = shop(t);
    site.config();
    assert.match(
      await site.text('bundle'),
      /Add "import bundle from '\.\/visitcron\.bundle\.mjs';"/,
    );
  });
});

describe('the folder of a bundled site', { concurrency: 2 }, () => {
  for (const [script, cwd, manifest, expected] of [
    ['shop/dist/server/entry.js', '.', 'shop', 'shop'],
    ['shop/bin/www.js', '.', 'shop', 'shop'],
    ['shop/.output/server/index.js', '.', null, 'shop'],
    ['shop/.output/server/index.js', 'elsewhere', null, 'shop'],
    ['shop/server/index.js', 'shop', null, 'shop'],
    ['shop/index.js', '.', null, 'shop'],
    ['build/shop/index.js', 'build/shop', null, 'build/shop'],
    ['passenger/loader.js', 'shop', null, 'shop'],
  ]) {
    test(`is ${expected}, for ${script} started in ${cwd}`, async (t) => {
      const site = cliSite(t);
      if (manifest) site.write(`${manifest}/package.json`, '{ "name": "shop" }');
      site.write(`${cwd}/.keep`, '');
      const main = site.write(
        script,
        `const bundle = { site: 'shop', sources: {}, modules: {} };
        console.log(require('visitcron').createCron({ bundle }).options.root);`,
      );
      const { stdout, stderr } = await site.node([main], { cwd: join(site.root, cwd) }).ended;
      assert.equal(stdout.trim(), join(site.root, expected), stderr);
    });
  }
});
