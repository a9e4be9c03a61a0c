// Real Apache and Passenger from Debian, on loopback, hosting passenger-app.cjs.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { ENTRY, notesOf } from '../../support/child.mjs';
import { eventually, scratchSite } from '../../support/site.mjs';

export const MODULES = '/usr/lib/apache2/modules';
const IS_ROOT = process.getuid() === 0;
/** Longer than any scenario takes. */
const PATIENCE_MS = 150_000;

const ports = new Set();
let modules;

/** Several servers start at once, and none may get a port that another is about to bind. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  if (ports.has(port)) return freePort();
  ports.add(port);
  return port;
}

/** Copies the package and its dependencies, since the app's user may not read the checkout. */
function install() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'visitcron-installed-'));
  process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  fs.chmodSync(folder, 0o755);
  const checkout = join(ENTRY, '../..');
  const copy = (from, to) =>
    fs.cpSync(from, join(folder, to), { recursive: true, dereference: true });
  const list = ['ls', '--omit=dev', '--omit=peer', '--all', '--parseable'];
  const [, ...dependencies] = execFileSync('npm', list, { cwd: checkout })
    .toString()
    .trim()
    .split('\n');
  for (const path of dependencies) copy(path, relative(checkout, path));
  for (const name of ['dist', 'package.json'])
    copy(join(checkout, name), `node_modules/visitcron/${name}`);
  return join(folder, 'node_modules');
}

const configuration = ({ folder, root }, port, idleSeconds) => `
  ServerName 127.0.0.1
  ServerRoot ${folder}
  Listen 127.0.0.1:${port}
  PidFile httpd.pid
  ErrorLog error.log
  ${IS_ROOT ? 'User www-data\nGroup www-data' : ''}
  LoadModule mpm_event_module ${MODULES}/mod_mpm_event.so
  LoadModule authz_core_module ${MODULES}/mod_authz_core.so
  LoadModule passenger_module ${MODULES}/mod_passenger.so
  KeepAlive Off
  StartServers 1
  MinSpareThreads 5
  PassengerRoot /usr/lib/ruby/vendor_ruby/phusion_passenger/locations.ini
  PassengerInstanceRegistryDir ${folder}
  PassengerDisableSecurityUpdateCheck on
  PassengerDisableAnonymousTelemetry on
  PassengerPoolIdleTime ${idleSeconds}
  PassengerMinInstances 0
  PassengerStatThrottleRate 0
  PassengerLoadShellEnvvars off
  PassengerNodejs ${process.execPath}
  PassengerAppRoot ${root}
  PassengerAppType node
  PassengerStartupFile app.js
  DocumentRoot ${root}/public
`;

/** Passenger runs an app as the owner of its files, and never as root. */
export function handToApp(folder) {
  if (IS_ROOT) execFileSync('chown', ['-R', 'nobody:', folder]);
}

async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  const connected = await once(socket, 'connect').catch(() => false);
  socket.destroy();
  return connected;
}

/**
 * Starts an Apache of the test's own, and makes no request. Passenger stops a process that has had
 * none for `idleSeconds`, whatever it is doing. `plan` is for the app, and `prepare` gets the site
 * before its files are handed to the app's user.
 */
export async function hostSite(t, { idleSeconds, keepAwake, directives = '', plan, prepare }) {
  const site = scratchSite(t);
  const { folder, root } = site;
  const port = await freePort();
  const address = `http://127.0.0.1:${port}`;
  const setPlan = (changes) => {
    const whole = { ...plan, ...(keepAwake && { keepAwake: `${address}/beacon` }), ...changes };
    // The app may be reading it.
    fs.writeFileSync(join(folder, 'plan.new'), JSON.stringify(whole));
    fs.renameSync(join(folder, 'plan.new'), join(folder, 'plan.json'));
  };
  setPlan();
  modules ??= install();
  fs.chmodSync(folder, 0o755);
  for (const name of ['public', 'tmp']) fs.mkdirSync(join(root, name));
  fs.symlinkSync(modules, join(root, 'node_modules'));
  fs.copyFileSync(new URL('./passenger-app.cjs', import.meta.url), join(root, 'app.js'));
  const conf = join(folder, 'httpd.conf');
  fs.writeFileSync(conf, configuration(site, port, idleSeconds) + directives);
  await prepare?.(site);
  handToApp(folder);
  const apache = spawn('/usr/sbin/apache2', ['-f', conf, '-DFOREGROUND'], {
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  await once(apache, 'spawn');
  const exited = once(apache, 'exit');

  const entries = () => notesOf(site).map((note) => /^(\d+) (.*)/.exec(note) ?? []);
  /** The pid of the process behind each such note, in order. */
  const pidsOf = (line) => entries().flatMap(([, pid, text]) => (text === line ? [pid] : []));
  const living = () => pidsOf('boot').filter((pid) => !pidsOf('exit').includes(pid));
  const until = (check, what) => eventually(check, what, PATIENCE_MS, 100);
  site.cleanups.push(async () => {
    apache.kill();
    await exited;
    for (const pid of living()) killIfAlive(Number(pid));
  });
  await until(() => isListening(port), 'Apache');

  return {
    site,
    address,
    setPlan,
    pidsOf,
    until,
    /** What the handlers have noted, and the exits. */
    notes: () => entries().flatMap(([, , text]) => (/^(boot|beacon)$/.test(text) ? [] : [text])),
    noted: (line, times = 1) => until(() => pidsOf(line).length >= times, `"${line}"`),
    open: (gate) => fs.writeFileSync(join(folder, `${gate}.open`), ''),
    /** Passenger acts on it at the next request. */
    restart: () => site.write('tmp/restart.txt', ''),
    /** Gives the pid of the process that answered. */
    async visit(path = '/') {
      const response = await fetch(address + path);
      assert.equal(response.status, 200);
      return response.text();
    },
    /**
     * A process waits for the answer to its last request before it exits, by when any successor
     * has booted. So once none lives, only a visitor can start one.
     */
    letGo: () => until(() => living().length === 0, 'the app to be let go'),
  };
}

function killIfAlive(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
