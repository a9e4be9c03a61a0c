// Real Apache and Passenger from Debian. Passenger stops an app that has had no request for five
// seconds, whatever the app is doing.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { ENTRY, notesOf } from '../support/child.mjs';
import { at, cronjobsXml, eventually, scratchSite, statuses } from '../support/site.mjs';

const MODULES = '/usr/lib/apache2/modules';

const appSource = (site) => `
  const fs = require('node:fs');
  const { setTimeout } = require('node:timers/promises');
  const { createCron } = require('visitcron');
  const { middleware } = require('visitcron/express');
  const folder = ${JSON.stringify(site.folder)};
  const note = (line) => fs.appendFileSync(folder + '/notes', line + '\\n');
  const plan = () => JSON.parse(fs.readFileSync(folder + '/plan.json', 'utf8'));
  const Report = async ({ scheduledAt, attempt, signal }) => {
    const slot = scheduledAt.toISOString().slice(11, 16);
    note('start ' + slot + ' ' + attempt);
    await setTimeout(plan().takes, null, { signal });
    note('end ' + slot + (PhusionPassenger.shutting_down ? ' while stopping' : ''));
  };
  const cron = createCron({
    stateDir: ${JSON.stringify(site.stateDir)}, timezone: 'UTC', now: () => plan().now, handlers: { Report },
  });
  process.on('exit', () => note('exit'));
  const visit = middleware(cron);
  require('node:http').createServer((request, response) => {
    visit(request, response);
    response.end(String(process.pid));
  }).listen(0);`;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Copies the package and its dependencies, since the app's user may not read the checkout. */
function install(root) {
  const checkout = join(ENTRY, '../..');
  const copy = (from, to) => cpSync(from, join(root, to), { recursive: true });
  const list = ['ls', '--omit=dev', '--omit=peer', '--all', '--parseable'];
  const [, ...dependencies] = execFileSync('npm', list, { cwd: checkout })
    .toString()
    .trim()
    .split('\n');
  for (const path of dependencies) copy(path, relative(checkout, path));
  for (const name of ['dist', 'package.json'])
    copy(join(checkout, name), `node_modules/visitcron/${name}`);
}

async function startApache(t) {
  const site = scratchSite(t);
  const { folder, root } = site;
  const port = await freePort();
  const isRoot = process.getuid() === 0;
  chmodSync(folder, 0o755);
  mkdirSync(join(root, 'public'));
  site.write('app.js', appSource(site));
  site.write('cronjobs.xml', cronjobsXml({ classpath: 'Report.js', execmultiple: 1 }));
  writeFileSync(
    join(folder, 'httpd.conf'),
    `ServerName 127.0.0.1
    ServerRoot ${folder}
    Listen 127.0.0.1:${port}
    PidFile httpd.pid
    ErrorLog error.log
    ${isRoot ? 'User www-data\nGroup www-data' : ''}
    LoadModule mpm_event_module ${MODULES}/mod_mpm_event.so
    LoadModule authz_core_module ${MODULES}/mod_authz_core.so
    LoadModule passenger_module ${MODULES}/mod_passenger.so
    PassengerRoot /usr/lib/ruby/vendor_ruby/phusion_passenger/locations.ini
    PassengerInstanceRegistryDir ${folder}
    PassengerDisableSecurityUpdateCheck on
    PassengerDisableAnonymousTelemetry on
    PassengerPoolIdleTime 5
    PassengerMinInstances 0
    PassengerLoadShellEnvvars off
    PassengerNodejs ${process.execPath}
    PassengerAppRoot ${root}
    PassengerAppType node
    PassengerStartupFile app.js
    DocumentRoot ${root}/public`,
  );
  install(root);
  // Passenger runs an app as the owner of its files, and never as root.
  if (isRoot) execFileSync('chown', ['-R', 'nobody:', folder]);
  const apache = spawn('/usr/sbin/apache2', ['-f', join(folder, 'httpd.conf'), '-DFOREGROUND'], {
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  await once(apache, 'spawn');
  const exited = once(apache, 'exit');
  const apps = new Set();
  const exits = () => notesOf(site).filter((line) => line === 'exit').length;
  site.cleanups.push(() => apache.kill() && exited);
  site.cleanups.push(() => eventually(() => exits() === apps.size, 'the app to end', 70_000));

  /** Sets the app's clock and how long its job takes, visits, and gives the app's pid. */
  const visit = (time, takes) => {
    writeFileSync(join(folder, 'plan.json'), JSON.stringify({ now: at(time), takes }));
    const get = () => fetch(`http://127.0.0.1:${port}/`).catch(() => null);
    return eventually(get, 'Apache').then(async (response) => {
      assert.equal(response.status, 200);
      const pid = await response.text();
      apps.add(pid);
      return pid;
    });
  };
  const noted = (line, limit) => eventually(() => notesOf(site).includes(line), line, limit);
  await visit('12:30', 0);
  const guest = site.start({ guest: true, root: folder });
  await eventually(() => guest.job('Report'));
  return { site, visit, noted, guest };
}

test('the idle app is stopped, a job in flight finishes, and the next visit catches up', async (t) => {
  const { site, visit, noted } = await startApache(t);
  const first = await visit('13:00', 20_000);
  await noted('exit', 60_000);
  assert.deepEqual(notesOf(site), ['start 13:00 1', 'end 13:00 while stopping', 'exit']);
  assert.notEqual(await visit('15:01', 0), first);
  await noted('end 15:00');
  assert.deepEqual(notesOf(site).slice(3), [
    'start 14:00 1',
    'end 14:00',
    'start 15:00 1',
    'end 15:00',
  ]);
});

test("a job that outlasts the host's minute is aborted in time, and tried again", async (t) => {
  const { site, visit, noted, guest } = await startApache(t);
  await visit('13:00', 600_000);
  // An app that Passenger has to kill notes no exit.
  await noted('exit', 90_000);
  assert.match((await guest.runs())[0].error, /shutting down/);
  await visit('13:05', 0);
  await eventually(async () => (await statuses(guest)).includes('succeeded'));
  assert.deepEqual(notesOf(site), ['start 13:00 1', 'exit', 'start 13:00 2', 'end 13:00']);
});
