// Real database servers for the system tests, each on a free loopback port in a scratch folder.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { mysqlStore } from '../../../src/mysql.ts';
import { postgresStore } from '../../../src/postgres.ts';

/** Debian stable has no MySQL itself. To test it too, give the path that .ci/mysql.sh prints. */
const MYSQLD = process.env.VISITCRON_MYSQLD;
const HOST = '127.0.0.1';

export const DATABASES = ['postgres', 'mariadb', ...(MYSQLD ? ['mysql'] : [])];

function postgresProgram(name) {
  const newest = Math.max(...readdirSync('/usr/lib/postgresql').map(Number));
  return `/usr/lib/postgresql/${newest}/bin/${name}`;
}

const mysqlFlags = (dir) => ['--no-defaults', `--datadir=${dir}/data`, `--tmpdir=${dir}`];
const mysqlListening = (dir, port) => [
  ...mysqlFlags(dir),
  `--bind-address=${HOST}`,
  `--port=${port}`,
  `--socket=${dir}/socket`,
];

const PROGRAMS = {
  postgres: {
    init: (dir) => [
      postgresProgram('initdb'),
      '-D',
      `${dir}/data`,
      '-U',
      'root',
      '-A',
      'trust',
      '-E',
      'UTF8',
      '--no-locale',
      '--no-sync',
    ],
    serve: (dir, port) => [
      postgresProgram('postgres'),
      '-D',
      `${dir}/data`,
      '-h',
      HOST,
      '-p',
      `${port}`,
      '-k',
      dir,
    ],
    signals: { stop: 'SIGINT', crash: 'SIGQUIT' },
  },
  mariadb: {
    init: (dir) => [
      '/usr/bin/mariadb-install-db',
      ...mysqlFlags(dir),
      '--auth-root-authentication-method=normal',
      '--skip-test-db',
    ],
    serve: (dir, port) => ['/usr/sbin/mariadbd', ...mysqlListening(dir, port)],
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
  },
  mysql: {
    init: (dir) => [MYSQLD, ...mysqlFlags(dir), '--initialize-insecure'],
    serve: (dir, port) => [
      MYSQLD,
      ...mysqlListening(dir, port),
      '--mysqlx=off',
      '--secure-file-priv=NULL',
    ],
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
  },
};

/** The servers refuse to run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function listen(server) {
  await once(server.listen(0, HOST), 'listening');
  return server.address().port;
}

/** `driver` holds further options for pg or mysql2. */
export function openPool({ kind, port, database, poolSize = 4, driver }) {
  const address = { host: HOST, port, user: 'root', database, ...driver };
  return kind === 'postgres'
    ? new pg.Pool({ ...address, max: poolSize })
    : mysql.createPool({ ...address, connectionLimit: poolSize });
}

/** Builds a store from what `describe()` gave, in any process. The caller ends the pool. */
export function openStore(description, pool = openPool(description)) {
  const { kind, prefix, schema, timeout } = description;
  const store = (kind === 'postgres' ? postgresStore : mysqlStore)(pool, {
    prefix,
    schema,
    timeout,
  });
  return { store, pool };
}

/** The rows of one statement, from a pool or connection of either driver. */
export async function rowsOf(pool, text) {
  const result = await pool.query(text);
  return Array.isArray(result) ? result[0] : result.rows;
}

/** A connection from a pool of either driver. The caller releases it. */
export const borrow = (pool) => (pool.connect ? pool.connect() : pool.getConnection());

/** A store, its pool and one member, which last as long as the test. */
export async function openSite(t, description, pool = openPool(description)) {
  t.after(() => pool.end());
  const { store } = openStore(description, pool);
  return { store, pool, site: await store.connect({ id: 'site' }) };
}

/** Starts one of `DATABASES` with its default durability, and any further flags for the server. */
export async function startDatabase(kind, serverFlags = []) {
  const { init, serve, signals } = PROGRAMS[kind];
  const dir = mkdtempSync(join(tmpdir(), `visitcron-${kind}-`));
  const options = { ...account(), cwd: dir };
  if (options.uid) chownSync(dir, options.uid, options.gid);
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');

  let child;
  let stores = 0;
  const running = () => child && child.exitCode === null && child.signalCode === null;
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  const abandon = () => {
    child?.kill(signals.crash);
    remove();
  };
  process.once('exit', abandon);

  async function query(text, database = 'site') {
    const pool = openPool({ kind, port, database });
    try {
      return await rowsOf(pool, text);
    } finally {
      await pool.end();
    }
  }
  const system = kind === 'postgres' ? 'postgres' : 'mysql';

  const server = {
    kind,
    port,
    query,
    /** JSON for `openStore`. Each call names a new, empty store. */
    describe: (extra) => ({ kind, port, database: 'site', prefix: `s${++stores}_`, ...extra }),
    async start() {
      const [program, ...flags] = serve(dir, port);
      let log = '';
      child = spawn(program, [...flags, ...serverFlags], {
        ...options,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      child.stderr.on('data', (text) => {
        log = (log + text).slice(-4000);
      });
      for (const deadline = Date.now() + 90_000; ; await sleep(50)) {
        try {
          [{ version: server.version }] = await query('select version() as version', system);
          return;
        } catch (cause) {
          if (!running() || Date.now() > deadline)
            throw new Error(`${kind} did not start:\n${log}`, { cause });
        }
      }
    },
    /** With `crash`, the server gets no time to write anything. */
    async stop({ crash = false } = {}) {
      if (!running()) return;
      child.kill(crash ? signals.crash : signals.stop);
      await once(child, 'exit');
    },
    async restart(how) {
      await server.stop(how);
      await server.start();
    },
    /** Stops it and deletes its data. */
    async close() {
      await server.stop({ crash: true });
      process.off('exit', abandon);
      remove();
    },
  };

  const [program, ...flags] = init(dir);
  await promisify(execFile)(program, flags, options);
  await server.start();
  await query('create database site', system);
  return server;
}

/** A loopback proxy in front of `port`. Put its `port` into a description. */
export async function startProxy(port) {
  const sockets = new Set();
  let silent = false;
  let trap = null;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port, noDelay: true });
    let losing = null;
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => {
        sockets.delete(socket);
        if (!silent) other.end();
      });
    }
    client.on('data', (bytes) => {
      if (silent) return;
      if (trap?.pattern.test(bytes.toString('latin1'))) {
        const { swallow, resolve } = trap;
        trap = null;
        if (swallow) return resolve();
        losing = resolve;
      }
      upstream.write(bytes);
    });
    upstream.on('data', (bytes) => {
      if (losing) {
        client.destroy();
        losing();
      } else if (!silent) client.write(bytes);
    });
  });
  const arm = (pattern, swallow) =>
    new Promise((resolve) => {
      trap = { pattern, swallow, resolve };
    });
  const COMMIT = /\bcommit\b|hand_over\(|with won as/;
  const proxy = {
    port: await listen(server),
    /** Cuts every open connection. */
    drop() {
      for (const socket of sockets) socket.destroy();
    },
    /** While on, connections stay open and nothing passes. */
    silence(on = true) {
      silent = on;
    },
    /** The next matching request takes effect, and its connection is cut in place of the reply. */
    loseReply: (pattern = COMMIT) => arm(pattern, false),
    /** The next matching request never arrives, as if its host froze just before sending it. */
    loseRequest: (pattern = COMMIT) => arm(pattern, true),
    async close() {
      proxy.drop();
      await once(server.close(), 'close');
    },
  };
  return proxy;
}
