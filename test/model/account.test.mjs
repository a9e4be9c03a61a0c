import { test } from 'node:test';
import { checkAccounts } from './account/scenarios.mjs';
import { product } from './product.mjs';
import { onFiles } from './scenarios.mjs';

const { createCron, memoryStore } = product();

test('in memory, each slot and task is done, owed, waived or named by health', () =>
  checkAccounts(createCron, memoryStore, 40));

test('on files, each slot and task is done, owed, waived or named by health', () =>
  checkAccounts(createCron, onFiles, 15));
