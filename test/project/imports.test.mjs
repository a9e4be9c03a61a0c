import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { test } from 'node:test';

const root = join(import.meta.dirname, '../..');
const LAYERS = ['model', 'schedule', 'definitions', 'actions', 'store', 'engine', 'queue', 'site'];
const ON_TOP = ['admin', 'cli'];

const folderOf = (path) => /^src\/(\w+)\//.exec(path)?.[1];

/** Every import of code. Those of types alone leave no trace at run time. */
const imports = readdirSync(join(root, 'src'), { recursive: true })
  .map((name) => `src/${name.replaceAll('\\', '/')}`)
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) => {
    const source = readFileSync(join(root, file), 'utf8').replace(
      /^(import|export) type [^;]+;/gm,
      '',
    );
    return [...source.matchAll(/(?:from |require\()'(\.[^']+)'/g)].map(([, path]) => ({
      file,
      target: posix.join(posix.dirname(file), path),
    }));
  });

const offenders = (isWrong) =>
  imports
    .filter(({ file, target }) => isWrong(folderOf(file), folderOf(target), target))
    .map(({ file, target }) => `${file} imports ${target}`);

test('each layer imports only from itself and from those below it', () => {
  assert.ok(imports.length > 100);
  const rank = (folder) => (LAYERS.includes(folder) ? LAYERS.indexOf(folder) : Infinity);
  assert.deepEqual(
    offenders((from, to, target) => target !== 'package.json' && rank(to) > rank(from)),
    [],
  );
});

test('the engine knows no format, action or kind of store', () => {
  const known = /^src\/(engine|model|schedule)\/|^src\/store\/(contract|member)\.js/;
  assert.deepEqual(
    offenders((from, _, target) => from === 'engine' && !known.test(target)),
    [],
  );
});

test('the admin page and the CLI use the public API only', () => {
  const isPrivate = (to, target) => LAYERS.includes(to) && target !== 'src/model/spelling.js';
  assert.deepEqual(
    offenders((from, to, target) => ON_TOP.includes(from) && isPrivate(to, target)),
    [],
  );
});
