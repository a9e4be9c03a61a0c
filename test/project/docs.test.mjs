import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { scratchSite } from '../support/site.mjs';

const root = join(import.meta.dirname, '../..');
const docs = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', ...docs.map((name) => `docs/${name}`)];
const textOf = (page) => readFileSync(join(root, page), 'utf8');
const blocksOf = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(
    ([, code]) => code,
  );

/** What an example may take as given, unless it makes its own. */
const GIVEN = {
  createCron: "import { createCron } from 'visitcron';",
  cron: "const cron = (await import('visitcron')).createCron();",
  app: "const app = (await import('express')).default();",
};

/** Runs node in a site that has the package and the project's dependencies installed. */
function runInSite(site, ...args) {
  mkdirSync(join(site.root, 'node_modules'));
  symlinkSync(root, join(site.root, 'node_modules/visitcron'));
  symlinkSync(join(root, 'node_modules'), join(site.folder, 'node_modules'));
  const env = { ...process.env, XDG_STATE_HOME: site.stateDir, ADMIN_PASSWORD: 'for the examples' };
  delete env.NODE_TEST_CONTEXT;
  return promisify(execFile)(process.execPath, args, { cwd: site.root, env, timeout: 60_000 });
}

describe('the examples in the docs run', { concurrency: 2 }, () => {
  for (const page of pages) {
    for (const [index, code] of blocksOf(page, 'js').entries()) {
      test(`${page}, example ${index + 1}`, async (t) => {
        const site = scratchSite(t);
        const declares = (name) =>
          new RegExp(`^(import [^;]*\\b${name}\\b[^;]* from|const ${name}\\b)`, 'm');
        const given = Object.keys(GIVEN).filter((name) => !declares(name).test(code));
        const example = site.write(
          'example.mjs',
          [...given.map((name) => GIVEN[name]), code].join('\n'),
        );
        const { stderr } = await runInSite(site, example);
        // One example crashes a site on purpose.
        assert.equal(stderr.replace(/^visitcron: .* was interrupted: .*\n/, ''), '');
      });
    }
    const files = blocksOf(page, 'xml').filter((code) => code.includes('<data>'));
    for (const [index, code] of files.entries()) {
      test(`${page}, definition file ${index + 1}`, async (t) => {
        const site = scratchSite(t);
        const check = ['check', site.write('cronjobs.xml', code), '--no-handlers', '--json'];
        const { stdout } = await runInSite(site, join(root, 'dist/cli.js'), ...check);
        assert.deepEqual(JSON.parse(stdout).problems, []);
      });
    }
  }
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
    docs.filter((name) => !textOf('README.md').includes(`(docs/${name})`)),
    [],
  );
});
