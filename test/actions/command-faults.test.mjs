import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { summarizeAction } from '../../src/actions/summary.ts';
import { attempt, command, site } from './harness.mjs';

test('a shell line in an array is explained, and its arguments are shown nowhere', async () => {
  for (const words of [
    ['dump -pSECRET shop'],
    ['PW=SECRET', 'dump'],
    [' dump\t-pSECRET', 'a.sh'],
  ]) {
    const result = await attempt(command(words));
    assert.match(result.error, /an element of its own/);
    assert.doesNotMatch(JSON.stringify([result, summarizeAction(command(words))]), /SECRET/);
  }
});

test('a program may have a space in its name', async (t) => {
  const root = site(t, { 'my tool': '#!/bin/sh\necho ran\n' });
  chmodSync(join(root, 'my tool'), 0o755);
  assert.equal((await attempt(command(['./my tool']), { root })).output, 'ran\n');
});

test('a pipeline whose program is missing fails, and leaves the captured file', async (t) => {
  const root = site(t, { backup: 'good' });
  const capture = { path: 'backup', append: false };
  for (const line of [
    'dumpp shop | cat',
    'cd . && A=1 ./dumpp "a;b" | cat',
    'echo | dumpp | cat',
  ]) {
    const { error } = await attempt({ ...command(line), capture }, { root });
    assert.match(error, /did not start.*dumpp/, line);
  }
  assert.equal(readFileSync(join(root, 'backup'), 'utf8'), 'good');
});

test('a pipeline that ends early, finds nothing or has a fallback succeeds', async () => {
  for (const line of [
    'yes | head -1',
    'echo a | grep b | wc -l',
    '(dumpp || echo other) | cat',
    'if dumpp | grep a; then echo yes; fi',
    'echo "/bin/sh: 1: dumpp: not found" >&2 | cat',
  ]) {
    assert.equal((await attempt(command(line))).error, null, line);
  }
});

test('a script with Windows line endings is named as the cause', async (t) => {
  const root = site(t, {
    'a.sh': '#!/bin/sh\r\ntrue\r\n',
    'b.sh': '#!/usr/bin/env sh\r\ntrue\r\n',
  });
  for (const name of ['a.sh', 'b.sh']) chmodSync(join(root, name), 0o755);
  for (const given of ['./a.sh now', ['./a.sh'], 'true && ./b.sh', './a.sh | cat'])
    assert.match((await attempt(command(given), { root })).error, /\.sh has Windows line endings/);
});
