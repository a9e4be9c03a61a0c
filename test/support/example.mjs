import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cliSite, REPOSITORY } from '../cli/support.mjs';

/** A copy of the example site, with no state. */
export function exampleSite(t) {
  const site = cliSite(t);
  const filter = (path) => basename(path) !== '.visitcron';
  cpSync(join(REPOSITORY, 'examples/site'), site.root, { recursive: true, filter });
  site.install('express');
  return site;
}
