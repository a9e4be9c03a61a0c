// The step from format 1 to format 2, with the writes of a version 0.1.0 process made by hand at
// the worst moments. test/system/upgrade.test.mjs does the same with real processes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { frame, frameHeader, readHeader, SEAL } from '../../src/store/file/lines.ts';
import { fileStore } from '../../src/store/file/store.ts';
import { ids, task } from '../../src/testing/conformance/samples.ts';
import { scratchSite } from '../support/site.mjs';
import { dump } from './support/filled-store.mjs';

const FIXTURE = fs.readFileSync(join(import.meta.dirname, '../../fixtures/state-v1/journal-1.log'));
const TASKS = ['failed', 'delayed', 'first', 'second', 'interrupted'];

const enqueueLine = (id) =>
  frame('old', JSON.stringify(['add', [[Object.values(task(id)), null]]]));

function oldStore(t) {
  const { stateDir } = scratchSite(t);
  const path = (number) => join(stateDir, `journal-${number}.log`);
  fs.mkdirSync(stateDir);
  fs.writeFileSync(path(1), FIXTURE);
  return {
    path,
    append: (...lines) => fs.appendFileSync(path(1), lines.join('')),
    versions: () =>
      fs
        .readdirSync(stateDir)
        .filter((name) => /^(journal|draft|damaged|torn)/.test(name))
        .map((name) => [name, readHeader(fs.readFileSync(join(stateDir, name))).visitcron]),
    open: async () => ids((await dump(fileStore(stateDir))).tasks),
  };
}

/** Calls `act` just before the first call of an `fs` function for which `matches` holds. */
function justBefore(t, name, matches, act) {
  const real = fs[name];
  const mock = t.mock.method(fs, name, (...args) => {
    if (matches(...args)) {
      mock.mock.restore();
      act();
    }
    return real(...args);
  });
}

const isSeal = (_, text) => String(text).includes(SEAL);

test('opening seals the old journal, and leaves one of format 2', async (t) => {
  const store = oldStore(t);
  const old = fs.openSync(store.path(1), 'r');
  assert.deepEqual(await store.open(), TASKS);
  assert.deepEqual(store.versions(), [['journal-2.log', 2]]);
  assert.match(fs.readFileSync(old, 'utf8').slice(-40), /"sealed"\n$/);
  fs.closeSync(old);
});

test('what an old process appends before the seal is kept, and what comes after is not', async (t) => {
  const store = oldStore(t);
  justBefore(t, 'writeSync', isSeal, () => store.append(enqueueLine('in time')));
  justBefore(
    t,
    'linkSync',
    () => true,
    () => store.append(enqueueLine('void')),
  );
  assert.deepEqual(await store.open(), [...TASKS, 'in time']);
});

test('a journal that an old process sealed before it died is succeeded in format 2', async (t) => {
  const store = oldStore(t);
  store.append(enqueueLine('last'), frame('old', SEAL));
  assert.deepEqual(await store.open(), [...TASKS, 'last']);
  assert.deepEqual(store.versions(), [['journal-2.log', 2]]);
});

test('if an old process publishes its successor first, that one is upgraded', async (t) => {
  const store = oldStore(t);
  justBefore(
    t,
    'linkSync',
    () => true,
    () => {
      const { id: follows } = readHeader(FIXTURE);
      const size = FIXTURE.length;
      const header = frameHeader({
        visitcron: 1,
        id: 'old',
        follows,
        snapshotEnd: size,
        resumeAt: size,
      });
      fs.writeFileSync(
        store.path(2),
        header + FIXTURE.subarray(header.length) + enqueueLine('later'),
      );
    },
  );
  assert.deepEqual(await store.open(), [...TASKS, 'later']);
  assert.deepEqual(store.versions(), [['journal-3.log', 2]]);
});

test('with no room for the new journal, the old one is left as it is', async (t) => {
  const store = oldStore(t);
  justBefore(
    t,
    'writeFileSync',
    (file) => typeof file === 'number',
    () => {
      throw new Error('ENOSPC: no space left on device');
    },
  );
  await assert.rejects(store.open(), /ENOSPC/);
  assert.deepEqual(fs.readFileSync(store.path(1)), FIXTURE);
  assert.deepEqual(await store.open(), TASKS);
});
