import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { cronjobsXml, notingJob } from '../support/site.mjs';
import { CLI, cliSite } from './support.mjs';

describe('finding and setting up a site', { concurrency: 2 }, () => {
  test('with no config and no store, nothing is run or created', async (t) => {
    const site = cliSite(t);
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'job.js' }));
    for (const args of [
      ['run', '--due'],
      ['doctor'],
      ['pause', '--state-dir', 'typo'],
      ['migrate', '--to', 'copy'],
    ]) {
      assert.match((await site.failure(...args)).error, /Nothing was changed.*visitcron init/s);
    }
    assert.deepEqual(readdirSync(site.folder), ['site']);
    assert.deepEqual(readdirSync(site.root).sort(), ['cronjobs.xml', 'node_modules']);
  });

  test('a site with no config is found by its store, from a folder below', async (t) => {
    const site = cliSite(t);
    const stateDir = join(site.root, '.visitcron');
    const cron = site.start({
      stateDir,
      timezone: 'Asia/Tokyo',
      jobs: [notingJob('own', '0 9 * * *')],
    });
    await cron.ready();
    const cwd = dirname(site.write('a/b/file', ''));
    const { stdout, stderr } = await site.node([CLI, 'list'], { cwd }).ended;
    assert.match(stdout, /^own +due +2026-01-06 09:00:00 +- +At 09:00/m);
    assert.equal(stderr, `Store: ${stateDir} (times in Asia/Tokyo)\n`);
    const due = await site.cli('run', '--due');
    assert.equal(due.stdout, 'Nothing ran.\n');
    assert.match(due.stderr, /"own" is left to the site. .* site’s own process/);
    assert.match((await site.failure('run', 'own')).error, /lacks the site’s "handlers"/);
  });

  for (const [type, line] of [
    ['module', "import cron from './visitcron.config.js';"],
    ['commonjs', "const cron = require('./visitcron.config.js');"],
  ]) {
    test(`init writes a site that works, for the type ${type}`, async (t) => {
      const site = cliSite(t);
      site.write('package.json', `\ufeff{ "type": "${type}" }`);
      const printed = await site.text('init');
      assert.ok(printed.includes(line));
      assert.match(printed, /set keepAwake in visitcron\.config\.js/);
      assert.match(
        readFileSync(join(site.root, 'visitcron.config.js'), 'utf8'),
        /^ {2}\/\/ keepAwake: '/m,
      );
      assert.match(await site.text('run', 'hello'), /succeeded.*\n {2}\| Hello for/);
    });
  }

  test('init overwrites nothing', async (t) => {
    const site = cliSite(t);
    const files = ['cronjobs.xml', 'visitcron.config.cjs'];
    for (const name of files) site.write(name, 'mine');
    const { created, kept } = await site.json('init');
    assert.deepEqual([created, kept], [[], files]);
    for (const name of files) assert.equal(readFileSync(join(site.root, name), 'utf8'), 'mine');
  });

  test('--config names a config, which is loaded in its own folder', async (t) => {
    const site = cliSite(t);
    site.write('app/id.txt', 'from-app');
    site.write(
      'app/cron.cjs',
      `const id = require('fs').readFileSync('id.txt', 'utf8');
      exports.default = require('visitcron').createCron({ jobs: [{ id, schedule: '@daily', run() {} }] });`,
    );
    const [job] = await site.json('list', '--config', 'app/cron.cjs', '--state-dir', 'kept');
    assert.equal(job.id, 'from-app');
    assert.ok(existsSync(join(site.root, 'kept')));
    site.config();
    assert.match((await site.failure('list', '--state-dir', 'kept')).error, /store of its own/);
  });

  test('a config that gives no cron is a failure with a cause', async (t) => {
    const site = cliSite(t);
    for (const [source, cause] of [
      ['export const cron = 1', /must export the cron/],
      ['throw new Error("no database")', /config\.mjs could not be loaded.*no database/],
      ['process.exit(0)', /ended the process/],
      ['await new Promise(() => {})', /never came/],
    ]) {
      site.write('visitcron.config.mjs', source);
      assert.match((await site.failure('list')).error, cause);
    }
  });

  test('migrate copies the site’s store, and never shows a password', async (t) => {
    const site = cliSite(t);
    site.config(`jobs: [{ id: 'own', schedule: '@daily', run() {} }]`);
    await site.text('run', 'own');
    const report = await site.json('migrate', '--to', 'copy');
    assert.deepEqual([report.from, report.jobs, report.runs], [site.stateDir, 1, 1]);
    const [run] = await site.start({ stateDir: join(site.root, 'copy') }).runs();
    assert.equal(run.jobId, 'own');

    for (const [cause, ...args] of [
      [/no store in/, '--from', 'typo', '--to', 'other'],
      [/npm install pg/, '--to', 'postgres://app:s3cret@127.0.0.1/site'],
      [/%2F/, '--to', 'postgres://app:12/s3cret@127.0.0.1/site'],
      [/starts with postgres/, '--to', 'postgres:/app:s3cret@127.0.0.1/site'],
      [/unknown option/, '--too=mysql://app:s3cret@127.0.0.1/site'],
    ]) {
      const { code, stdout, stderr } = await site.cli('migrate', ...args);
      assert.equal(code, 1);
      assert.match(stderr, cause);
      assert.doesNotMatch(stdout + stderr, /s3cret/);
    }
    assert.deepEqual(readdirSync(site.root).sort(), [
      'copy',
      'node_modules',
      'visitcron.config.mjs',
    ]);
  });
});
