import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { atEachWrite, busyVisit, checkModel, onFiles } from './scenarios.mjs';

test('the memory store does what the model says', () => checkModel(memoryStore, 60));

test('the file store does what the model says', () => checkModel(onFiles, 40));

test('a busy visit survives a crash in the middle of each of its writes', async () => {
  assert.ok((await atEachWrite(onFiles, [{ when: 'torn', fatal: true }], busyVisit)) > 10);
});
