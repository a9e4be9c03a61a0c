import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome, startsAtHome } from '../model/home.js';
import { outputsOf, projectOf } from './project.js';
import { statOf } from './watched.js';

const holdsFiles = (folder: string) =>
  statOf(folder)?.isDirectory() &&
  readdirSync(folder, { recursive: true, withFileTypes: true }).some((entry) => entry.isFile());

/**
 * Expands the `~/` of a folder for state or tasks. Version 0.1.0 made a folder named `~` in the
 * site instead, and what that holds must not be left behind unnoticed.
 */
export function expandDataFolder(path: string, root: string): string {
  if (!startsAtHome(path)) return path;
  const folder = expandHome(path);
  const literal = [projectOf(root), ...outputsOf(root)]
    .map((base) => resolve(base, path))
    .find(holdsFiles);
  if (literal === undefined) return folder;
  throw new Error(
    `"${path}" means ${folder}, but there is data in ${literal}, where a deploy may delete it. ` +
      `Stop the site and move that folder to ${folder}. To leave it where it is, write "./${path}".`,
  );
}
