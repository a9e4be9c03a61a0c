import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { createCron } from 'visitcron';
import { payload, ZONE } from './inputs.mjs';
import { inFlight } from './measure.mjs';
import { scratch } from './settings.mjs';

const require = createRequire(import.meta.url);
const pools = new Map();
let memory;

export const POOL_SIZE = 10;
export const noop = () => {};

/** Loads the package as it is built in another checkout, since a package can require itself. */
const requireFrom = (checkout) => createRequire(resolve(checkout, 'package.json'));

/** The `store` option for a description from `newStore`. Crons of one process share a pool. */
export function storeOf({ kind, address, prefix }, load = require) {
  if (kind === 'file') return undefined;
  if (kind === 'memory') {
    if (!memory || memory.prefix !== prefix) {
      memory = { prefix, store: load('visitcron/tools').memoryStore() };
    }
    return memory.store;
  }
  const postgres = kind === 'postgres';
  if (!pools.has(address.database)) {
    const pool = postgres
      ? new (require('pg').Pool)({ ...address, max: POOL_SIZE, allowExitOnIdle: true })
      : require('mysql2/promise').createPool({ ...address, connectionLimit: POOL_SIZE });
    pools.set(address.database, pool);
  }
  const make = postgres
    ? load('visitcron/postgres').postgresStore
    : load('visitcron/mysql').mysqlStore;
  return make(pools.get(address.database), { prefix });
}

export function openCron({
  root = scratch(),
  store = { kind: 'file' },
  checkout,
  ...options
} = {}) {
  const load = checkout && requireFrom(checkout);
  const create = load ? load('visitcron').createCron : createCron;
  const stateDir = join(root, 'state');
  const handlers = { noop };
  return create({
    root,
    stateDir,
    store: storeOf(store, load),
    timezone: ZONE,
    handlers,
    ...options,
  });
}

export const addTask = (cron, more) => cron.enqueue({ handler: 'noop', args: payload(), ...more });

export const waitingTasks = async (cron) => (await cron.status()).tasks.waiting;

/** Leaves `count` more tasks waiting in the site's store. */
export async function fillQueue(site, count) {
  const cron = openCron({ ...site, execute: false });
  const before = await waitingTasks(cron);
  await inFlight(1000, count, () => addTask(cron));
  assert.equal(await waitingTasks(cron), before + count);
  await cron.close();
}
