import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { eventually, scratchSite } from '../support/site.mjs';

export const REPOSITORY = resolve(import.meta.dirname, '../..');
export const CLI = join(REPOSITORY, 'dist/cli.js');

/** A scratch site with the package installed, and a home of its own for default stores. */
export function cliSite(t) {
  const children = [];
  t.after(async () => {
    for (const { child } of children) child.kill('SIGKILL');
    await Promise.all(children.map(({ ended }) => ended));
  });
  const site = scratchSite(t);
  site.home = join(site.folder, 'home');
  site.env = { ...process.env, XDG_STATE_HOME: site.home, TZ: 'Australia/Sydney' };
  mkdirSync(join(site.root, 'node_modules'));
  symlinkSync(REPOSITORY, join(site.root, 'node_modules/visitcron'), 'junction');

  return Object.assign(site, {
    install(name) {
      const path = join('node_modules', name);
      symlinkSync(join(REPOSITORY, path), join(site.root, path), 'junction');
    },
    /** `options` is source text. The store is the one that `site.start()` opens. */
    config(options = '', before = '') {
      site.write(
        'visitcron.config.mjs',
        `import { createCron } from 'visitcron';\n${before}
        export default createCron({ stateDir: ${JSON.stringify(site.stateDir)}, ${options} });`,
      );
    },
    /** Starts Node with these arguments. */
    node(args, { cwd = site.root, env } = {}) {
      const child = spawn(process.execPath, args, { cwd, env: { ...site.env, ...env } });
      const started = { child, stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr']) {
        child[name].setEncoding('utf8').on('data', (text) => {
          started[name] += text;
        });
      }
      started.ended = once(child, 'close').then(([code]) => Object.assign(started, { code }));
      started.says = (pattern) =>
        eventually(() => pattern.exec(started.stdout + started.stderr), `${pattern}`);
      children.push(started);
      return started;
    },
    spawn: (...args) => site.node([CLI, ...args]),
    cli: (...args) => site.spawn(...args).ended,
    /** The stdout of a command that must succeed. */
    async text(...args) {
      const { code, stdout, stderr } = await site.cli(...args);
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    },
    json: async (...args) => JSON.parse(await site.text(...args, '--json')),
    /** The JSON of a command that must fail. */
    async failure(...args) {
      const { code, stdout } = await site.cli(...args, '--json');
      assert.equal(code, 1, stdout);
      return JSON.parse(stdout);
    },
  });
}

/** Drops a document into a real site's pickup folder, visits, and gives what `log` then prints. */
export async function logAfterPickup(site, document, options = '') {
  site.install('express');
  site.config(`queue: { pickupDir: 'pickup' }, ${options}`);
  site.write(
    'app.mjs',
    `import express from 'express';
    import { middleware } from 'visitcron/express';
    import cron from './visitcron.config.mjs';
    cron.on('run', ({ status }) => console.log(status));
    const app = express().use(middleware(cron)).get('/', (_, response) => response.send('hi'));
    const server = app.listen(0, '127.0.0.1', () => console.log('port', server.address().port));`,
  );
  const app = site.node(['app.mjs']);
  const [, port] = await app.says(/port (\d+)\n/);
  site.write('pickup/greeting.xml', document);
  assert.equal(await site.text('log'), 'No runs.\n');
  await eventually(async () => {
    await (await fetch(`http://127.0.0.1:${port}/`)).text();
    return /succeeded|failed|timedOut/.test(app.stdout);
  });
  return site.text('log');
}

/** In ISO-8859-1, with three arguments. */
export const GREETING = readFileSync(join(REPOSITORY, 'fixtures/job-documents/greeting.xml'));
export const GREETED =
  /succeeded .* task greeting-1 \(Grüße\).*\n {2}\| Müller\n {2}\| 007\n {2}\| "tea" & cake\n$/;
