import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, timed } from './measure.mjs';

async function request(port, path) {
  const [response] = await once(get({ host: '127.0.0.1', port, path }), 'response');
  assert.deepEqual([response.statusCode, await text(response)], [200, 'Hello']);
}

/**
 * Requests a loopback port at even intervals, and gives the median time in ms. Unlike wrk, it does
 * not wait for an answer before the next request, so a slow site gets no fewer of them.
 */
export async function visit({ port, path = '/', perSecond, ms }) {
  const began = performance.now();
  const times = [];
  for (let dueAt = 0; dueAt < ms; dueAt += 1000 / perSecond) {
    const early = began + dueAt - performance.now();
    if (early > 0) await sleep(early);
    times.push(timed(() => request(port, path)));
  }
  return median(await Promise.all(times));
}
