import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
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

test('a script with Windows line endings is named as the cause', async (t) => {
  const root = site(t, {
    'a.sh': '#!/bin/sh\r\ntrue\r\n',
    'b.sh': '#!/usr/bin/env sh\r\ntrue\r\n',
  });
  for (const name of ['a.sh', 'b.sh']) chmodSync(join(root, name), 0o755);
  for (const given of ['./a.sh now', ['./a.sh'], 'true && ./b.sh', './a.sh | cat'])
    assert.match((await attempt(command(given), { root })).error, /\.sh has Windows line endings/);
});
