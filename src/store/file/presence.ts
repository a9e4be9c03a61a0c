import { existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { goneCodes, retryWhileHeld } from '../../model/held-files.js';
import { LEASE_MS, type MemberState } from '../contract.js';
import { livesHere } from '../member.js';
import { discard, makePrivateFolder, replaceFile, succeeds, unless } from './folder.js';
import { namesIn } from './names.js';

const FORGET_MS = 24 * 3600_000;
/** A member's file or a draft of it. The site may have a folder of this name, with its own files. */
const MEMBER_FILE = /^(.+)\.member(\.\w+\.tmp)?$/;

/** A file for each member. It holds the member's catalog and activity, and its time is the lease. */
export class Presence {
  private readonly folder: string;
  private readonly path: string;
  private written: string | null = null;

  constructor(dir: string, id: string) {
    this.folder = join(dir, 'members');
    this.path = join(this.folder, `${id}.member`);
  }

  renew(catalog: string, activity?: string): void {
    const text = JSON.stringify(activity ? [catalog, activity] : catalog);
    const touch = () => retryWhileHeld(() => utimesSync(this.path, new Date(), new Date()));
    // This comes first, since it needs no room, and so keeps the lease on a full disk.
    if (succeeds(['ENOENT'], touch) && text === this.written) return;
    // A folder that someone is deleting comes back only with a trigger, and then with its state.
    if (!existsSync(dirname(this.folder))) return;
    makePrivateFolder(this.folder);
    replaceFile(this.path, text);
    this.written = text;
  }

  /** Also removes the files of those known to be dead, and of others after a day of silence. */
  members(): MemberState[] {
    return namesIn(this.folder).flatMap((name) => {
      const path = join(this.folder, name);
      const id = MEMBER_FILE.exec(name)?.[1];
      if (id === undefined) return [];
      const member = unless(['ENOENT'], () => {
        // On Windows a file that is being replaced looks deleted for a moment.
        const stats = unless(goneCodes(), () => retryWhileHeld(() => statSync(path)));
        if (!stats) return undefined;
        const age = Math.abs(Date.now() - stats.mtimeMs);
        if (!(livesHere(id) ?? age < FORGET_MS)) return void discard(path);
        if (name.endsWith('.tmp')) return undefined;
        return { id, ...contentOf(path), expired: age > LEASE_MS };
      });
      return member ?? [];
    });
  }

  leave(): void {
    discard(this.path);
  }
}

function contentOf(path: string): Pick<MemberState, 'catalog' | 'activity'> {
  const text = retryWhileHeld(() => readFileSync(path, 'utf8'));
  try {
    const [catalog, activity] = [JSON.parse(text)].flat();
    return { catalog: String(catalog), ...(typeof activity === 'string' && { activity }) };
  } catch {
    // A damaged file costs its member only its say in which definitions win.
    return { catalog: '' };
  }
}
