import fs from 'node:fs';
import { join } from 'node:path';
import { latestGeneration } from '../../../src/store/file/names.ts';
import { fileStore } from '../../../src/store/file/store.ts';
import { CACHE } from '../../../src/store/ledger/archive.ts';
import { task } from '../../../src/testing/conformance/samples.ts';
import { eventually, scratchSite } from '../../support/site.mjs';

// As under a small heap, so that little has to be written to fill it.
CACHE.characters = 6_000_000;

export const failure = (code) => Object.assign(new Error(`${code}: refused`), { code });

/** A state folder, and connections to it that are closed when the test ends. */
export function scratchStore(t) {
  const site = scratchSite(t);
  const dir = site.stateDir;
  const connections = [];
  const closeAll = () => Promise.all(connections.splice(0).map((one) => one.close()));
  site.cleanups.unshift(closeAll);
  let members = 0;
  return {
    site,
    dir,
    closeAll,
    async connect() {
      const connection = await fileStore(dir).connect({ id: `member${members++}` });
      connections.push(connection);
      return connection;
    },
    journal: () => join(dir, `journal-${latestGeneration(dir)}.log`),
    files: () => fs.readdirSync(dir).filter((name) => /\.(log|tmp)$|^ballot/.test(name)),
    /** Writes waste until the journal has been compacted. */
    async compact(connection) {
      const generation = latestGeneration(dir);
      const receipts = ['x'.repeat(2_000_000)];
      await eventually(async () => {
        await connection.forgetReceipts(receipts);
        return latestGeneration(dir) > generation;
      });
    },
  };
}

/** A task whose body tells whose it is. */
export const sized = (id, size, fields) =>
  task(id, { body: `${id} é`.padEnd(size, '.'), ...fields });

/** Uses up the cache, so that all later tasks and saves are left on disk. */
export async function fillCache(connection) {
  const sizes = [5_000_000, 900_000, 90_000, ...Array(40).fill(1)];
  const tasks = sizes.map((size, n) => sized(`ballast${n}`, size, { kind: 'ballast' }));
  await connection.enqueueAll(tasks.map((task) => ({ task })));
  return tasks;
}

/** Lets appends to journals take only so many more bytes, as a disk that is filling up does. */
export function limitAppends(t, bytes) {
  const { writeSync } = fs;
  const disk = { room: bytes };
  t.mock.method(fs, 'writeSync', (fd, data, ...rest) => {
    if (typeof data !== 'string' || fd <= 2) return writeSync(fd, data, ...rest);
    if (disk.room === 0) throw failure('ENOSPC');
    const written = writeSync(fd, Buffer.from(data).subarray(0, disk.room));
    disk.room -= written;
    return written;
  });
  return disk;
}
