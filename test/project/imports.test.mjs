import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { test } from 'node:test';
import { parseAst } from 'rolldown/parseAst';

const root = join(import.meta.dirname, '../..');
/** Folders of src/, lowest first. All other files are above them. */
const LAYERS = 'model schedule definitions actions store engine queue api alerts runtime'.split(
  ' ',
);
const ON_TOP = ['admin', 'cli'];

const folderOf = (path) => /^src\/(\w+)\//.exec(path)?.[1];

function* nodesOf(node) {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  for (const child of Object.values(node)) yield* nodesOf(child);
}

const sources = ['src', 'adapters']
  .flatMap((top) =>
    readdirSync(join(root, top), { recursive: true }).map((name) => `${top}/${name}`),
  )
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({
    file: file.replaceAll('\\', '/'),
    nodes: [...nodesOf(parseAst(readFileSync(join(root, file), 'utf8'), { lang: 'ts' }))],
  }));

/** Every import of one of our files: static, dynamic, passed on or of types alone. */
const imports = sources.flatMap(({ file, nodes }) =>
  nodes
    .filter(({ source }) => /^\..*\.js$/.test(source?.value))
    .map(({ type, source, importKind, exportKind }) => ({
      file,
      target: posix.join(posix.dirname(file), source.value).replace(/\.js$/, '.ts'),
      isType: type === 'TSImportType' || (importKind ?? exportKind) === 'type',
    })),
);

/** The imports of code, not of types, for which `isWrong` holds. */
const offenders = (isWrong) =>
  imports
    .filter(
      ({ file, target, isType }) => !isType && isWrong(folderOf(file), folderOf(target), target),
    )
    .map(({ file, target }) => `${file} imports ${target}`);

test('each layer imports code only from itself and from those below it', () => {
  assert.ok(imports.length > 100);
  const rank = (folder) => (LAYERS.includes(folder) ? LAYERS.indexOf(folder) : Infinity);
  assert.deepEqual(
    offenders((from, to) => rank(to) > rank(from)),
    [],
  );
});

test('the engine knows no format, action or kind of store', () => {
  const known =
    /^src\/(engine|model|schedule)\/|^src\/store\/(contract|task-pages|member|transitions|batcher|saves|limits)\.ts/;
  assert.deepEqual(
    offenders((from, _, target) => from === 'engine' && !known.test(target)),
    [],
  );
});

test('the admin page and the CLI use the public API only', () => {
  const isPrivate = (to, target) => LAYERS.includes(to) && target !== 'src/model/spelling.ts';
  assert.deepEqual(
    offenders((from, to, target) => ON_TOP.includes(from) && isPrivate(to, target)),
    [],
  );
});

test('no file imports itself through others, not even for a type', () => {
  const visited = new Set();
  const cyclesFrom = (file, path) => {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' > ')];
    if (visited.has(file)) return [];
    visited.add(file);
    const own = imports.filter((each) => each.file === file);
    return own.flatMap(({ target }) => cyclesFrom(target, [...path, file]));
  };
  assert.deepEqual(
    sources.flatMap(({ file }) => cyclesFrom(file, [])),
    [],
  );
});

test('no file calls require, since the build decides when a module loads', () => {
  const callers = sources.filter(({ nodes }) =>
    nodes.some(({ callee }) => callee?.name === 'require'),
  );
  assert.deepEqual(
    callers.map(({ file }) => file),
    [],
  );
});
