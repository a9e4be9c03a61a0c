// Entries of a pickup folder that are not documents.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { readDocument } from '../../src/queue/documents.ts';
import { scratchSite } from '../support/site.mjs';
import { documentOf, noting } from './support.mjs';

const queue = { pickupDir: 'pickup', sizeLimit: 1 };
const onUnix = { skip: process.platform === 'win32' };
const reports = async (cron) =>
  (await cron.health()).problems.map(({ file, message }) => `${basename(file ?? '')}: ${message}`);

test('health names each entry that will never run, until it is gone', onUnix, async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const dir = join(site.root, 'pickup');
  site.write('pickup/UPPER.XML', documentOf('upper'));
  site.write('pickup/folder/a.xml', documentOf('in a folder'));
  site.write('pickup/fresh.xml.part', documentOf('fresh'));
  for (const name of ['old.xml.part', '.hidden.xml', '.htaccess', '._a.xml'])
    fs.utimesSync(site.write(`pickup/${name}`, documentOf(name)), 1, 1);
  const target = site.write('elsewhere.xml', documentOf('linked'));
  fs.symlinkSync(target, join(dir, 'link.xml'));
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  const cron = site.start({ handlers, queue });
  await cron.runDue();
  assert.deepEqual([seen, fs.existsSync(target)], [['upper'], true]);
  const found = await reports(cron);
  assert.match(
    found.join('\n'),
    /^\.hidden\.xml: .*temporary.*\nfolder: .*folder.*\nlink\.xml: .*link.*copy.*\nold\.xml\.part: .*Rename.*\npipe: .*pipe.*$/,
  );
  for (const line of found) fs.rmSync(join(dir, line.split(':')[0]), { recursive: true });
  assert.deepEqual(await reports(cron), []);
});

test('past ten such entries, health only counts them', async (t) => {
  const site = scratchSite(t);
  for (let n = 0; n < 25; n++) site.write(`pickup/${n}/a.xml`, '');
  const found = await reports(site.start({ queue }));
  assert.deepEqual([found.length, found[10]], [11, 'pickup: 15 more of its entries are not run.']);
});

test('a file that became a link or a pipe after it was listed is not read', onUnix, async (t) => {
  const site = scratchSite(t);
  const [link, pipe] = [join(site.root, 'link'), join(site.root, 'pipe')];
  fs.symlinkSync(site.write('elsewhere.xml', documentOf('linked')), link);
  execFileSync('mkfifo', [pipe]);
  for (const file of [link, pipe]) {
    const { task, problems } = await readDocument(file, { file, root: site.root, now: 0 });
    assert.equal(task, null);
    assert.match(problems[0].message, /not a regular file/);
  }
});

for (const name of ['.taking', 'rejected', '.ids']) {
  test(`a link in place of ${name} is reported, and its target left alone`, onUnix, async (t) => {
    const site = scratchSite(t);
    const key = '0'.repeat(32);
    site.write(`elsewhere/${key}`, 'precious');
    site.write(`pickup/spilled-${'0'.repeat(16)}-${key}.xml`, '<job></job>');
    fs.symlinkSync(join(site.root, 'elsewhere'), join(site.root, 'pickup', name));
    const cron = site.start({ queue });
    await cron.runDue();
    assert.deepEqual(fs.readdirSync(join(site.root, 'elsewhere')), [key]);
    assert.match((await reports(cron))[0], new RegExp(`${name} is a link.*Delete the link`));
  });
}

test('a stray file among those being taken is rejected, not deleted', async (t) => {
  const site = scratchSite(t);
  site.write('pickup/.taking/notes.txt', 'precious');
  await site.start({ queue }).runDue();
  assert.equal(fs.readFileSync(join(site.root, 'pickup/rejected/notes.txt'), 'utf8'), 'precious');
});
