import { dirname, join } from 'node:path';
import type { Problem } from '../model/problem.js';
import { namesIn } from '../store/file/names.js';
import { jsonFile } from './json-file.js';

const readJson = (path: string): { name?: unknown; root?: unknown } =>
  Object(jsonFile(path).read());

/** Labels a new store with its site's package name, and reports older stores of that name. */
export function labelStore(dir: string, root: string): Problem[] {
  const { name } = readJson(join(root, 'package.json'));
  if (typeof name !== 'string') return [];
  try {
    jsonFile(join(dir, 'site.json')).write({ name, root });
    return namesIn(dirname(dir)).flatMap((sibling): Problem[] => {
      const other = join(dirname(dir), sibling);
      const site = readJson(join(other, 'site.json'));
      if (other === dir || site.name !== name) return [];
      const message = `This is a new store, but "${name}" has one already in ${other}, from ${site.root}. If the site has moved, stop it and move that folder to this path, or set stateDir to it.`;
      return [{ level: 'warning', kind: 'store', file: dir, message }];
    });
  } catch {
    // It is only advice, and the store reports its own faults.
    return [];
  }
}
