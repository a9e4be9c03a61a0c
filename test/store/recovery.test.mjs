// Faults that no retry can cure. The store has to say so, and must neither spin nor fill the disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { fileStore } from '../../src/store/file/store.ts';
import { ALL, ids, range, task } from '../../src/testing/conformance/samples.ts';
import { add } from '../../src/testing/conformance/scene.ts';
import { scratchSite } from '../support/site.mjs';
import { using } from './support/filled-store.mjs';

/** Mocks an `fs` function, and fails a store that keeps calling it, which no timeout could stop. */
function breakFs(t, name, fake) {
  const real = fs[name];
  const mock = t.mock.method(fs, name, (...args) => {
    assert.ok(mock.mock.callCount() < 5000, 'the store retries without end');
    return fake(real, ...args);
  });
  return mock.mock;
}

/** Every journal is published with a bad byte in its header. */
const damageJournals = (t) =>
  breakFs(t, 'linkSync', (link, from, to) => {
    if (to.includes('journal-')) fs.writeFileSync(from, '\n?', { flag: 'r+' });
    link(from, to);
  });

const published = (links) =>
  links.calls.filter((call) => call.arguments[1].includes('journal-')).length;

/** Gives a function that moves the clock by which the store measures its pauses. */
function movableClock(t) {
  const real = performance.now.bind(performance);
  let ahead = 0;
  t.mock.method(performance, 'now', () => real() + ahead);
  return (ms) => {
    ahead += ms;
  };
}

test('a site that is asked each second for ten minutes writes few damaged journals', async (t) => {
  const { stateDir } = scratchSite(t);
  const [links, pass] = [damageJournals(t), movableClock(t)];
  for (const _ of range(600)) {
    await assert.rejects(
      fileStore(stateDir).connect({ id: 'a' }),
      /none could be used.*file system/,
    );
    pass(1000);
  }
  assert.ok(published(links) <= 12, `${published(links)} journals were written`);
});

const LIES = {
  'counts two links to every file': (t) => {
    for (const name of ['statSync', 'fstatSync'])
      breakFs(t, name, (stat, ...args) => {
        const stats = stat(...args);
        return stats && Object.assign(stats, { nlink: 2 });
      });
  },
  'ignores the position of a write': (t) =>
    breakFs(t, 'writeSync', (write, fd, data) => write(fd, data)),
};

for (const [lie, tell] of Object.entries(LIES)) {
  test(`a runtime that ${lie} gets few journals, and an error`, async (t) => {
    const { stateDir } = scratchSite(t);
    tell(t);
    const links = t.mock.method(fs, 'linkSync').mock;
    for (const _ of range(5))
      await assert.rejects(fileStore(stateDir).connect({ id: 'a' }), /none could be used/);
    assert.ok(published(links) <= 6, `${published(links)} journals were written`);
  });
}

test('a connection outlasts such a fault, and loses nothing', async (t) => {
  const { stateDir } = scratchSite(t);
  await using(fileStore(stateDir), async (site) => {
    await add(site, task('before'));
    const [links, pass] = [damageJournals(t), movableClock(t)];
    fs.appendFileSync(join(stateDir, 'journal-1.log'), '\njunk\n');
    for (const _ of range(20))
      await assert.rejects(add(site, task('during')), /none could be used/);
    assert.ok(published(links) <= 4);
    links.restore();
    pass(60_000);
    await add(site, task('after'));
    assert.deepEqual(ids(await site.tasks(ALL)), ['before', 'after']);
  });
});

test('damage that comes again and again, with work in between, is always repaired', async (t) => {
  const { stateDir } = scratchSite(t);
  await using(fileStore(stateDir), async (site) => {
    for (const n of range(12)) {
      fs.appendFileSync(join(stateDir, `journal-${n + 1}.log`), '\njunk\n');
      await add(site, task(`t${n}`));
    }
    assert.equal((await site.tasks(ALL)).length, 12);
  });
});

test('a connection that only reads finishes any number of cut-off compactions', async (t) => {
  const { stateDir } = scratchSite(t);
  await using(fileStore(stateDir), async (site) => {
    await add(site, task('kept'));
    for (const n of range(6)) {
      fs.appendFileSync(join(stateDir, `journal-${n + 1}.log`), frame('dead', SEAL));
      assert.deepEqual(ids(await site.tasks(ALL)), ['kept']);
    }
  });
});

test('health names the fault', async (t) => {
  const site = scratchSite(t);
  damageJournals(t);
  const { ok, problems } = await site.start().health();
  assert.equal(ok, false);
  assert.match(problems.map(({ message }) => message).join(), /none could be used/);
});

test('a journal that is listed and cannot be opened is refused, and the event loop turns', async (t) => {
  const { stateDir } = scratchSite(t);
  fs.mkdirSync(stateDir);
  fs.symlinkSync('nowhere', join(stateDir, 'journal-1.log'));
  const opens = breakFs(t, 'openSync', (open, ...args) => open(...args));
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  await assert.rejects(fileStore(stateDir).connect({ id: 'a' }), /journal-1\.log.*12 tries/);
  assert.ok(turned && opens.callCount() <= 12);
});

test('a write that never counts is given up', async (t) => {
  const { stateDir } = scratchSite(t);
  await using(fileStore(stateDir), async (site) => {
    breakFs(t, 'writeSync', (write, fd, text, ...rest) =>
      String(text).includes('"lost"') ? Buffer.byteLength(text) : write(fd, text, ...rest),
    );
    await assert.rejects(add(site, task('lost')), /none could be used/);
  });
});

test('a header is put in its place where the position of a written string is ignored', async (t) => {
  const { stateDir } = scratchSite(t);
  breakFs(t, 'writeSync', (write, fd, data, ...rest) =>
    typeof data === 'string' ? write(fd, data) : write(fd, data, ...rest),
  );
  await using(fileStore(stateDir), async (site) => {
    assert.deepEqual((await site.inspect()).problems, []);
  });
});
