// An owner's upgrade: the released package is installed and used, and then replaced by this one.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { blocksIn, runnable } from '../support/doc-examples.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { installOnly, packed, run } from './support/installed.mjs';
import { packReleased } from './support/released.mjs';

const folder = fs.mkdtempSync(join(tmpdir(), 'visitcron-upgrade-'));
const servers = await Promise.all(DATABASES.map((kind) => startDatabase(kind)));
after(async () => {
  await Promise.all(servers.map((server) => server.close()));
  fs.rmSync(folder, { recursive: true, force: true });
});

const released = await packReleased(join(folder, 'released'));
const { devDependencies } = JSON.parse(fs.readFileSync(join(released.source, 'package.json')));
const USED_IN_DOCS = [
  'express',
  'koa',
  'fastify',
  'hono',
  'pg',
  'mysql2',
  '@koa/router',
  'koa-mount',
];
const project = await installOnly(join(folder, 'project'), {
  visitcron: `file:${released.tarball}`,
  ...Object.fromEntries(USED_IN_DOCS.map((name) => [name, devDependencies[name]])),
});

/** A site with a state folder of its own, which finds the project's packages above it. */
function newSite(name, files) {
  const root = fs.mkdtempSync(join(project, 'site-'));
  const all = { 'package.json': JSON.stringify({ name }), ...files };
  for (const [file, text] of Object.entries(all)) fs.writeFileSync(join(root, file), text);
  const env = {
    XDG_STATE_HOME: fs.mkdtempSync(join(folder, 'state-')),
    ADMIN_PASSWORD: 'for the examples',
    NODE_TEST_CONTEXT: undefined,
  };
  return (...args) => run(root, [process.execPath, ...args], env);
}

const xmlJob = (name, more = '') =>
  `<cronjob name="${name}"><classpath>note</classpath><expression>15 * * * *</expression>
    <canbeedited>1</canbeedited><canbedisabled>1</canbedisabled>${more}</cronjob>`;
const XML_JOBS = [
  xmlJob('each', '<execmultiple>1</execmultiple>'),
  xmlJob('edited'),
  xmlJob('disabled'),
];

const sites = [];
for (const server of [null, ...servers]) {
  const node = newSite('shop', {
    'site.cjs': fs.readFileSync(join(import.meta.dirname, 'support/upgraded-site.cjs')),
    'cronjobs.xml': `<data><import>${XML_JOBS.join('')}</import></data>`,
  });
  const database = server?.describe();
  const step = async (name, time) => {
    const settings = JSON.stringify({ database, time: `2026-01-05T${time}Z` });
    return JSON.parse((await node('site.cjs', name, settings)).stdout);
  };
  sites.push({ kind: server?.kind ?? 'files', step, stored: await step('fill', '10:00') });
}

await run(project, ['npm', 'install', '--prefer-offline', '--no-audit', await packed(folder)]);

/** `value` without the fields that `former` lacks, since a new version may add some. */
function asFormerly(value, former) {
  if (Array.isArray(value)) return value.map((item, n) => asFormerly(item, former?.[n]));
  if (!value || !former || typeof former !== 'object') return value;
  return Object.fromEntries(Object.keys(former).map((k) => [k, asFormerly(value[k], former[k])]));
}

for (const { kind, step, stored } of sites) {
  test(`what 0.1.0 stored in ${kind} opens whole, and its work goes on`, async () => {
    assert.deepEqual([stored.jobs.length, stored.tasks.length, stored.runs.length], [6, 6, 7]);
    // The one change, which the changelog names: a URL's path may be a secret, so lists omit it.
    stored.jobs.find(({ id }) => id === 'ping').action.text = 'GET http://127.0.0.1:1/…';
    assert.deepEqual(asFormerly(await step('view', '12:00'), stored), stored);

    const { ran, left } = await step('goOn', '15:00');
    assert.deepEqual(ran.filter((entry) => typeof entry === 'string').sort(), [
      'digest 2026-01-05T15:00:00.000Z',
      'each 2026-01-05T12:15:00.000Z',
      'each 2026-01-05T13:15:00.000Z',
      'each 2026-01-05T14:15:00.000Z',
      'edited 2026-01-05T13:30:00.000Z',
      'once 2026-01-05T14:00:00.000Z',
    ]);
    const tasks = ran.filter(Array.isArray);
    const mails = tasks.filter(([id]) => id.startsWith('mail')).map(([, , args]) => args);
    assert.deepEqual(mails, [{ to: 'zoë@example.com' }, ["it's", 'x:length', '\\', null], 0]);
    assert.deepEqual(tasks.filter(([id]) => !id.startsWith('mail')).sort(), [
      ['failed', 2, 'kept'],
      ['retried', 2, null],
    ]);
    assert.deepEqual(left, ['later']);
  });
}

describe('the examples in the manual of 0.1.0 still work', { concurrency: 2 }, () => {
  const docs = fs.readdirSync(join(released.source, 'docs')).filter((name) => name.endsWith('.md'));
  for (const page of ['README.md', ...docs.map((name) => `docs/${name}`)]) {
    const text = fs.readFileSync(join(released.source, page), 'utf8');
    for (const [index, code] of blocksIn(text, 'js').entries()) {
      test(`${page}, example ${index + 1}`, async () => {
        const node = newSite('example', { 'example.mjs': runnable(code) });
        const { stderr } = await node('example.mjs');
        // One example crashes a site on purpose.
        assert.equal(stderr.replace(/^visitcron: .* was interrupted: .*\n/, ''), '');
      });
    }
    const files = blocksIn(text, 'xml').filter((code) => code.includes('<data>'));
    for (const [index, code] of files.entries()) {
      test(`${page}, definition file ${index + 1}`, async () => {
        const node = newSite('example', { 'cronjobs.xml': code });
        const cli = join(project, 'node_modules/.bin/visitcron');
        const { stdout } = await node(cli, 'check', 'cronjobs.xml', '--no-handlers', '--json');
        assert.deepEqual(JSON.parse(stdout).problems, []);
      });
    }
  }
});
