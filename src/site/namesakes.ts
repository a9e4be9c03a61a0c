import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Problem } from '../model/problem.js';
import { replaceFile } from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';

function readJson(path: string): { name?: unknown; root?: unknown } {
  try {
    return Object(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return {};
  }
}

/** Labels a new store with its site's package name, and reports older stores of that name. */
export function christen(dir: string, root: string): Problem[] {
  const { name } = readJson(join(root, 'package.json'));
  if (typeof name !== 'string') return [];
  try {
    replaceFile(join(dir, 'site.json'), JSON.stringify({ name, root }));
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
