import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { FIELDS } from '../../src/definitions/field-table.ts';
import { blocksIn, runnable } from '../support/doc-examples.mjs';
import { scratchSite } from '../support/site.mjs';

const root = join(import.meta.dirname, '../..');
const docs = readdirSync(join(root, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'examples/site/README.md', ...docs];
const textOf = (page) => readFileSync(join(root, page), 'utf8');
const blocksOf = (page, language) => blocksIn(textOf(page), language);
const cli = join(root, 'dist/cli.js');

/** A site that has the package and the project's dependencies installed. */
function installedSite(t) {
  const site = scratchSite(t);
  mkdirSync(join(site.root, 'node_modules'));
  symlinkSync(root, join(site.root, 'node_modules/visitcron'));
  symlinkSync(join(root, 'node_modules'), join(site.folder, 'node_modules'));
  return site;
}

function runInSite(site, ...args) {
  const env = { ...process.env, XDG_STATE_HOME: site.stateDir, VISITCRON_PASSWORD: 'secret' };
  delete env.NODE_TEST_CONTEXT;
  return promisify(execFile)(process.execPath, args, { cwd: site.root, env, timeout: 60_000 });
}

describe('the examples in the docs run', { concurrency: 2 }, () => {
  for (const page of pages) {
    for (const [index, code] of blocksOf(page, 'js').entries()) {
      test(`${page}, example ${index + 1}`, async (t) => {
        const site = installedSite(t);
        const example = site.write('example.mjs', runnable(code));
        const { stderr } = await runInSite(site, example);
        // One example crashes a site on purpose.
        assert.equal(stderr.replace(/^visitcron: .* was interrupted: .*\n/, ''), '');
      });
    }
    const files = blocksOf(page, 'xml').filter((code) => code.includes('<data>'));
    for (const [index, code] of files.entries()) {
      test(`${page}, definition file ${index + 1}`, async (t) => {
        const site = installedSite(t);
        const check = ['check', site.write('cronjobs.xml', code), '--no-handlers', '--json'];
        const { stdout } = await runInSite(site, cli, ...check);
        assert.deepEqual(JSON.parse(stdout).problems, []);
      });
    }
  }
});

test('a site that follows the first page serves its routes and runs its job', async (t) => {
  const site = installedSite(t);
  const [lines, config] = blocksOf('docs/getting-started.md', 'javascript');
  site.write('package.json', '{ "name": "shop", "dependencies": { "express": "5" } }');
  await runInSite(site, cli, 'init');
  const app = site.write(
    'app.js',
    `const app = require('express')();
    ${lines}
    const server = app.listen(0, '127.0.0.1', async () => {
      const headers = { authorization: 'Basic ' + btoa('admin:secret') };
      for (const path of ['/cron', '/status', '/beacon']) {
        const { status } = await fetch('http://127.0.0.1:' + server.address().port + path, { headers });
        console.log(path, status);
      }
      await cron.close();
      process.exit();
    });`,
  );
  assert.equal((await runInSite(site, app)).stdout, '/cron 200\n/status 200\n/beacon 204\n');
  assert.match((await runInSite(site, cli, 'run', 'hello')).stdout, /succeeded.*Hello for/s);

  site.write('visitcron.config.js', config);
  const { jobs, problems } = JSON.parse((await runInSite(site, cli, 'check', '--json')).stdout);
  assert.deepEqual([jobs.map(({ id }) => id), problems], [['hello'], []]);
});

test('the reference has every field and method', () => {
  const missing = (names, ...from) => {
    const text = from.map((page) => textOf(`docs/reference/${page}.md`)).join();
    return names.filter((name) => !new RegExp(`\`${name}[\`(]`).test(text));
  };
  const keysOf = (...groups) => groups.flat().map(({ key }) => key);
  const { action, policy, settings, job, task } = FIELDS;
  assert.deepEqual(missing(keysOf(action, policy, settings, job), 'api'), []);
  assert.deepEqual(missing(keysOf(policy, task), 'tasks'), []);

  const methods = [...textOf('src/cron.ts').matchAll(/^ {2}(?:async )?(\w+)\(.+/gm)].map(
    ([, name]) => name,
  );
  assert.ok(methods.includes('enqueue'));
  assert.deepEqual(missing(methods, 'api', 'tasks'), []);
});

test('every link between pages leads to a file and a heading', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        if (!existsSync(join(root, target))) return `${page} ${link}`;
        if (!anchor) return [];
        const anchors = [...textOf(target).matchAll(/^#+ (.+)/gm)].map(([, text]) =>
          anchorOf(text),
        );
        return anchors.includes(anchor) ? [] : `${page} ${link}`;
      },
    ),
  );
  assert.deepEqual(broken, []);
});

test('the README lists every page', () => {
  assert.deepEqual(
    docs.filter((name) => !textOf('README.md').includes(`(${name})`)),
    [],
  );
});

test('every tool in the reference has its type declared in the package', () => {
  const [, table] = textOf('docs/reference/api.md').split('## Tools');
  const exports = [...table.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) =>
    cell.match(/(?<=(^|, )`)\w+/g),
  );
  assert.ok(exports.includes('migrate'));
  const declared = new Set(textOf('dist/types/src/tools.d.ts').match(/\w+/g));
  assert.deepEqual(
    exports.filter((name) => !declared.has(name)),
    [],
  );
});
