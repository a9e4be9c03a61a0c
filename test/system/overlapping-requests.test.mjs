import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { settled } from '../model/watchdog.mjs';
import { scratchSite } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';

const SITE = new URL('./support/scheduling-site.mjs', import.meta.url);
const REQUESTS = 1500;

for (const clients of [2, 8]) {
  test(`an Express site keeps answering ${clients} clients whose requests schedule jobs`, async (t) => {
    const site = scratchSite(t);
    const child = fork(SITE, [site.root, site.stateDir], { execArgv: [ON_SOURCE] });
    const exited = once(child, 'exit');
    site.cleanups.push(() => child.kill('SIGKILL') && exited);
    const [port] = await settled(once(child, 'message'), 'the start');
    const scheduled = [];
    const request = (path, method) =>
      settled(fetch(`http://127.0.0.1:${port}${path}`, { method }), `request ${scheduled.length}`);
    const client = async () => {
      while (scheduled.length < REQUESTS) {
        scheduled.push(await (await request('/jobs', 'POST')).text());
      }
    };
    await Promise.all(Array.from({ length: clients }, client));

    const { ran, jobs, health } = await (await request('/outcome', 'GET')).json();
    assert.deepEqual(ran.sort(), scheduled.sort());
    assert.deepEqual([jobs, health], [[], { ok: true, problems: [] }]);
  });
}
