// Runs a browser test, written once, on each way of hosting the admin page. A file starts at most
// one database and one Apache.
import fs from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import express from 'express';
import Koa from 'koa';
import * as forExpress from '../../../adapters/express.ts';
import * as forKoa from '../../../adapters/koa.ts';
import { scratchSite } from '../../support/site.mjs';
import { listen, open, PASSWORD } from './browser.mjs';
import { openStore, startDatabase } from './databases.mjs';
import { handToApp, hostSite, MODULES } from './passenger.mjs';

const PATH = '/tools/cron';
const TRIGGER_EVERY_MS = 100;
/** Forms go to other processes than pages do, and two requests at once go to two processes. */
const SEVERAL_PROCESSES = `
  PassengerForceMaxConcurrentRequestsPerProcess 1
  PassengerMaxInstancesPerApp 2
  LoadModule rewrite_module ${MODULES}/mod_rewrite.so
  RewriteEngine on
  RewriteCond %{REQUEST_METHOD} POST
  RewriteRule ^/plan-.* /forms$0 [PT]
  <Location /forms>
    PassengerAppGroupName forms
  </Location>
`;

const closers = [];
after(async () => {
  for (const close of closers) await close();
});
let database;
let apache;

async function startPostgres() {
  const server = await startDatabase('postgres');
  closers.push(() => server.close());
  return server;
}

function startApache() {
  const prepare = ({ root }) =>
    fs.copyFileSync(new URL('./admin-app.cjs', import.meta.url), join(root, 'app.js'));
  const wholeFile = { after: (close) => closers.push(close) };
  return hostSite(wholeFile, { idleSeconds: 600, directives: SEVERAL_PROCESSES, prepare });
}

const inThisProcess = (t, app) => async (cron, options) =>
  `http://127.0.0.1:${await listen(t, app(cron, options))}${PATH}`;

/** The app may be reading the file. */
function replace(path, value) {
  const marked = (_, one) => (typeof one === 'function' ? '(function)' : one);
  fs.writeFileSync(`${path}.new`, JSON.stringify(value, marked));
  fs.renameSync(`${path}.new`, path);
}

/** Each prepares a scratch site, and gives a function that serves a cron's page and tells where. */
const HOSTS = {
  'on files, in Express after a body parser': (t) =>
    inThisProcess(t, (cron, options) =>
      express()
        .use(forExpress.middleware(cron))
        .use(express.urlencoded({ extended: true }))
        .use(PATH, forExpress.admin(cron, options)),
    ),

  async 'on PostgreSQL, in Koa with no body parser'(t, site) {
    database ??= startPostgres();
    const { store, pool } = openStore((await database).describe());
    site.cleanups.push(() => pool.end());
    const { start } = site;
    site.start = (options) => start({ store, ...options });
    return inThisProcess(t, (cron, options) => {
      const admin = forKoa.admin(cron, options);
      return new Koa()
        .use(forKoa.middleware(cron))
        .use((context, next) => (context.path === PATH ? admin(context) : next()))
        .callback();
    });
  },

  /** Handlers are closures of the test, so its cron is the worker and Passenger's only steer. */
  async 'behind Passenger'(_t, site) {
    apache ??= startApache();
    const { address, site: app } = await apache;
    handToApp(site.folder);
    let { now } = site;
    const clock = join(site.folder, 'clock.json');
    const set = (time) => {
      now = time;
      replace(clock, now);
    };
    Object.defineProperty(site, 'now', { get: () => now, set });
    set(now);
    return async (cron, options) => {
      await cron.status();
      const plan = join(fs.mkdtempSync(join(app.folder, 'plan-')), 'plan.json');
      replace(plan, { cron: cron.options, admin: options, clock: cron.options.now && clock });
      handToApp(join(plan, '..'));
      const timer = setInterval(() => cron.gate.trigger('visit'), TRIGGER_EVERY_MS);
      site.cleanups.unshift(() => clearInterval(timer));
      return `${address}/${plan.split('/').at(-2)}`;
    };
  },
};

function testOn(host, title, body) {
  test(title, async (t) => {
    const site = scratchSite(t);
    const serve = await HOSTS[host](t, site);
    site.serve = (cron, options) => serve(cron, { password: PASSWORD, ...options });
    site.visit = async (cron, options, settings) =>
      open(t, await site.serve(cron, options), settings);
    await body(t, site);
  });
}

/**
 * `body(t, site)` gets a scratch site whose `start` uses the host's store, and which also has:
 *
 * - `serve(cron, adminOptions)`, which gives the address of that cron's admin page
 * - `visit(cron, adminOptions, browserSettings)`, which gives a signed-in tab on it
 *
 * ADMIN_HOST, such as `Passenger`, leaves out the hosts whose names do not have it.
 */
export function onEachHost(title, body) {
  for (const host of Object.keys(HOSTS)) {
    if (host.includes(process.env.ADMIN_HOST ?? '')) testOn(host, `${title} (${host})`, body);
  }
}

/** For what no store or host has a part in. */
export const onOneHost = (title, body) => testOn(Object.keys(HOSTS)[0], title, body);
