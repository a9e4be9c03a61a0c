import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { checkRules } from './rules/scenarios.mjs';
import { onFiles } from './scenarios.mjs';

test("the memory store keeps the queue's rules", () => checkRules(memoryStore, 100));

test("the file store keeps the queue's rules", () => checkRules(onFiles, 30));
