import { statSync } from 'node:fs';
import type { Problem } from '../model/problem.js';
import { DAY } from '../schedule/civil.js';
import { type Identity, nameFits, readLabel } from '../store/file/label.js';
import { lastUsed, storesWithoutXdg } from '../store/file/location.js';

/**
 * If only the site or only its crontab has XDG_STATE_HOME, each gets a default store of its own and
 * runs every slot. The one that has the variable can see both. `dir` is its store.
 */
export function secondStoreProblems(dir: string, site: Identity): Problem[] {
  const isInUseToo = (other: string) => {
    const label = readLabel(other);
    if (other === dir || label.place !== site.place || !nameFits(label, site)) return false;
    // Tests set the variable to get an empty store, and one that has rested since is no rival.
    const madeAt = statSync(dir, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
    return lastUsed(other) > Math.max(madeAt, Date.now() - DAY);
  };
  const message = `This site is also using this second store, so its jobs can run twice. Some of its processes lack XDG_STATE_HOME, which is set here. Give all of them the same value, or set the stateDir option.`;
  return storesWithoutXdg()
    .filter(isInUseToo)
    .map((file) => ({ level: 'error', kind: 'store', file, message }));
}
