import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { own } from './child.mjs';

const MS_IN = { us: 0.001, ms: 1, s: 1000 };

/** Loads a loopback port with wrk. Gives requests a second, and the 99th percentile in ms. */
export async function load(port, connections, ms) {
  const flags = ['-t1', `-c${connections}`, '-d60s', '--latency', `http://127.0.0.1:${port}/`];
  const wrk = own(spawn('wrk', flags, { stdio: ['ignore', 'pipe', 'inherit'] }));
  await once(wrk, 'spawn');
  // Its own duration is in whole seconds. On this signal it stops and reports.
  setTimeout(() => wrk.kill('SIGINT'), ms);
  const report = await text(wrk.stdout);
  assert.doesNotMatch(report, /Non-2xx|Socket errors/);
  assert.match(report, /Requests\/sec/);
  const [, p99, unit] = /99%\s+([\d.]+)(\w+)/.exec(report);
  return { rate: Number(/Requests\/sec:\s+([\d.]+)/.exec(report)[1]), p99: p99 * MS_IN[unit] };
}
