// Processes of one site that disagree on XDG_STATE_HOME each get a default store, and each runs every
// slot. They are not made to share one, since tests set the variable to keep off the real store.
import { createHash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Engine } from '../engine/engine.js';
import type { Problem } from '../model/problem.js';
import { DAY } from '../schedule/civil.js';
import { discard, makePrivateFolder } from '../store/file/folder.js';
import { type Identity, nameFits, readLabel } from '../store/file/label.js';
import { lastUsed, storesIn, usualHome } from '../store/file/location.js';
import { namesIn } from '../store/file/names.js';
import { jsonFile } from './json-file.js';

/** A folder in the usual home, with a file for each store under XDG_STATE_HOME that gives its path. */
const NOTES = 'elsewhere';
const message =
  'This site is also using this second store, so its jobs can run twice. Its processes disagree on XDG_STATE_HOME. Give all of them the same value, or set the stateDir option.';

function notesIn(home: string): { note: string; dir: string }[] {
  const notes = namesIn(join(home, NOTES)).filter((name) => name.endsWith('.json'));
  return notes
    .map((name) => join(home, NOTES, name))
    .map((note) => ({ note, dir: String(jsonFile(note).read()) }));
}

/** Lets this user's other processes find a default store, whatever their XDG_STATE_HOME is. */
export function noteStore(dir: string): void {
  const home = process.env.XDG_STATE_HOME && usualHome();
  if (!home || dirname(dir) === home) return;
  const own = join(
    home,
    NOTES,
    `${createHash('sha256').update(dir).digest('hex').slice(0, 12)}.json`,
  );
  if (existsSync(own)) return;
  try {
    makePrivateFolder(dirname(own));
    jsonFile(own).write(dir);
    for (const other of notesIn(home)) if (!existsSync(other.dir)) discard(other.note);
  } catch {
    // A home that cannot be written is a reason to set the variable.
  }
}

/** Also notes each as a former store, so that work left in it is reported and can be taken over. */
export async function secondStoreProblems({ store, poller }: Engine, site: Identity) {
  const problems: Problem[] = [];
  for (const file of secondStores(store.location, site)) {
    const { formerStores = {} } = poller.settings;
    const usedAt = lastUsed(file);
    if (formerStores[file]?.usedAt !== usedAt) {
      const note = { usedAt, notedAt: Date.now() };
      // A store that cannot be written is reported as that.
      await poller.configure({ formerStores: { ...formerStores, [file]: note } }).catch(() => {});
    } else if (formerStores[file].isSettled) continue;
    if (usedAt > Date.now() - DAY) problems.push({ level: 'error', kind: 'store', file, message });
  }
  return problems;
}

/** The site's stores under other values of the variable that have been used since `dir` was made. */
function secondStores(dir: string, site: Identity): string[] {
  const home = usualHome();
  const own = statSync(dir, { throwIfNoEntry: false });
  if (!home || !own) return [];
  const isSecond = (other: string) => {
    const label = readLabel(other);
    if (label.place !== site.place || !nameFits(label, site)) return false;
    // Two values can name one folder. And a store that has rested while tests run is no rival.
    return realpathSync(other) !== realpathSync(dir) && lastUsed(other) > own.birthtimeMs;
  };
  const usual = dirname(dir) === home || !process.env.XDG_STATE_HOME ? [] : storesIn(home);
  return [...usual, ...notesIn(home).map((noted) => noted.dir)].filter(isSecond);
}
