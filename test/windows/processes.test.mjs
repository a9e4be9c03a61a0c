import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { test } from 'node:test';
import { createCron } from '../../dist/index.js';
import { childEnvironment } from '../../src/actions/environment.ts';
import { stopTree } from '../../src/actions/tree.ts';
import { scratchSite } from '../support/site.mjs';
import { asWindows } from './support.mjs';

/** No program is started: what stands for taskkill ends with this event. */
function withTaskkill(t, ...event) {
  asWindows(t);
  return t.mock.method(childProcess, 'spawn', () => {
    const taskkill = new EventEmitter();
    setImmediate(() => taskkill.emit(...event));
    return taskkill;
  }).mock;
}

const startNode = (code) => childProcess.spawn(process.execPath, ['-e', code]);

test('taskkill is not aimed at the pid of a process that has ended', async (t) => {
  const child = startNode('');
  await once(child, 'exit');
  const taskkill = withTaskkill(t, 'close', 0);
  await stopTree(child);
  assert.equal(taskkill.callCount(), 0);
});

for (const event of [
  ['close', 1],
  ['error', new Error('spawn EPERM')],
]) {
  test(`a process is ended though taskkill ends with ${event}`, async (t) => {
    const child = startNode('setTimeout(() => {}, 30_000)');
    const exit = once(child, 'exit');
    const taskkill = withTaskkill(t, ...event);
    await stopTree(child);
    const [program, args] = taskkill.calls[0].arguments;
    assert.match(program, /^\w:\\.+\\System32\\taskkill\.exe$/);
    assert.deepEqual(args, ['/pid', String(child.pid), '/t', '/f']);
    assert.notEqual((await exit)[0], 0);
  });
}

test('the programs of child processes fit a command line of 32,767 characters', async (t) => {
  const site = scratchSite(t);
  const spawn = t.mock.method(childProcess, 'spawn');
  const cron = createCron({ root: site.root, stateDir: site.stateDir });
  site.cleanups.push(() => cron.close());
  const module = site.write('job.cjs', 'module.exports = () => {};');
  for (const task of [{ module, isolate: true }, { script: '1' }])
    assert.equal((await cron.enqueue({ ...task, wait: true })).status, 'succeeded');
  // JSON escapes at least what Windows does.
  const lengths = spawn.mock.calls.map((call) => JSON.stringify(call.arguments[1]).length);
  assert.ok(Math.max(...lengths) > 1000 && Math.max(...lengths) < 30_000, String(lengths));
});

test('a variable of a command replaces the site’s, however that is spelled', (t) => {
  asWindows(t);
  const env = childEnvironment(undefined, { pAtH: 'C:\\tools' });
  assert.deepEqual(
    Object.entries(env).filter(([name]) => /^path$/i.test(name)),
    [['pAtH', 'C:\\tools']],
  );
});
