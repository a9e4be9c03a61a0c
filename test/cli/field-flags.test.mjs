import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { CLI, cliSite } from './support.mjs';

test('--capture starts at the folder where it was typed, with or without its arrow', async (t) => {
  const site = cliSite(t);
  site.config();
  const cwd = dirname(site.write('logs/old', ''));
  const captureOf = async (text) => {
    const args = [CLI, 'schedule', '--command', 'ls', '--capture', text, '--json'];
    const { action, error } = JSON.parse((await site.node(args, { cwd }).ended).stdout);
    return error ?? action.capture;
  };
  assert.equal(await captureOf('a.txt'), `>${join(cwd, 'a.txt')}`);
  assert.equal(await captureOf('>> a.txt'), `>>${join(cwd, 'a.txt')}`);
  assert.equal(await captureOf('>NUL'), undefined);
  assert.match(await captureOf('>dumps/'), /must name a file/);
});

test('a header or a variable that is given twice is refused', async (t) => {
  const site = cliSite(t);
  site.config();
  for (const flags of [
    ['--url', 'http://127.0.0.1/', '--header', 'Cookie: a=1', '--header', 'cookie: b=2'],
    ['--command', 'ls', '--env', 'A=1', '--env', 'A=2'],
  ]) {
    assert.match((await site.failure('queue', 'add', ...flags)).error, /is given twice/);
  }
});
