import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { fileStore } from '../../src/store/file/store.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { storeConformance } from '../../src/testing/conformance.ts';

const scratch = mkdtempSync(join(tmpdir(), 'visitcron-conformance-'));
after(() => rmSync(scratch, { recursive: true, force: true }));

// Side by side, so that the other cases run while one waits for a lease to end.
describe('conformance', { concurrency: true }, () => {
  describe('the memory store', { concurrency: 2 }, () => storeConformance(test, memoryStore));
  describe('the file store', { concurrency: 2 }, () =>
    storeConformance(test, () => fileStore(mkdtempSync(join(scratch, 'store-')))),
  );
});
