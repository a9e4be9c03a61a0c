// Servers start on loopback when a benchmark first asks for them, and stop when it ends.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { own, stop } from './child.mjs';
import { noteVersion } from './report.mjs';
import { scratch } from './settings.mjs';

export const STORES = ['file', 'memory', 'postgres', 'mariadb'];
const databases = new Map();
let made = 0;

async function database(kind) {
  if (!databases.has(kind)) {
    const { startDatabase } = await import('../../test/system/support/databases.mjs');
    const server = await startDatabase(kind);
    databases.set(kind, server);
    noteVersion(`${kind} ${/[\d.]+/.exec(server.version)[0]}`);
  }
  return databases.get(kind);
}

/** Describes an empty store, for `openCron` in any process. A SQL store gets a new database. */
export async function newStore(kind) {
  if (kind === 'file' || kind === 'memory') return { kind };
  const server = await database(kind);
  const name = `bench${++made}`;
  await server.query(`create database ${name}`);
  return { kind, address: { host: '127.0.0.1', port: server.port, user: 'root', database: name } };
}

/** So that no vacuum or checkpoint of its tables falls into the next contender's time. */
export async function dropStore({ kind, address }) {
  if (!address) return;
  const force = kind === 'postgres' ? 'with (force)' : '';
  await (await database(kind)).query(`drop database ${address.database} ${force}`);
}

export const query = async ({ kind, address }, text) =>
  (await database(kind)).query(text, address.database);

export async function stopServers() {
  for (const server of databases.values()) await server.close();
  databases.clear();
}

export async function startRedis(appendfsync) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const settings = { bind: '127.0.0.1', port, dir: scratch(), save: '', appendonly: 'yes' };
  const flags = Object.entries({ ...settings, appendfsync }).flatMap(([k, v]) => [`--${k}`, v]);
  noteVersion(`Redis ${/v=(\S+)/.exec(execFileSync('redis-server', ['--version']))[1]}`);
  const child = own(spawn('redis-server', flags, { stdio: ['ignore', 'pipe', 'inherit'] }));
  for await (const line of createInterface(child.stdout)) {
    if (!line.includes('Ready to accept connections')) continue;
    setImmediate(() => child.stdout.resume());
    return { address: { host: '127.0.0.1', port }, stop: () => stop(child) };
  }
  throw new Error('redis-server did not start');
}
