import { expandDataFolder } from '../../definitions/data-folder.js';
import { stateDirOf } from './location.js';

/** The file store's folder, given the options `root` and `stateDir` as they were written. */
export function resolveStateDir(root: string, stateDir: string | undefined): string {
  return stateDirOf(root, stateDir && expandDataFolder(stateDir, root));
}
