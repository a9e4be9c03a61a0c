import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LEASE_MS, type MemberState } from '../contract.js';
import { livesHere } from '../member.js';
import { makePrivateFolder, replaceFile, succeeds, unless } from './folder.js';
import { namesIn } from './names.js';

const FORGET_MS = 24 * 3600_000;

/** A file for each member. It names the member's set of definitions, and its time is the lease. */
export class Presence {
  private readonly folder: string;
  private readonly path: string;
  private written: string | null = null;

  constructor(dir: string, id: string) {
    this.folder = join(dir, 'members');
    this.path = join(this.folder, `${id}.member`);
  }

  renew(catalog: string): void {
    const touch = () => utimesSync(this.path, new Date(), new Date());
    if (catalog === this.written && succeeds(['ENOENT'], touch)) return;
    // A folder that someone is deleting comes back only with a trigger, and then with its state.
    if (!existsSync(dirname(this.folder))) return;
    makePrivateFolder(this.folder);
    replaceFile(this.path, JSON.stringify(catalog));
    this.written = catalog;
  }

  /** Also removes the files of those known to be dead, and of others after a day of silence. */
  members(): MemberState[] {
    return namesIn(this.folder).flatMap((name) => {
      const path = join(this.folder, name);
      const id = name.replace(/\.member(\.\w+\.tmp)?$/, '');
      const member = unless(['ENOENT'], () => {
        const age = Math.abs(Date.now() - statSync(path).mtimeMs);
        if (!(livesHere(id) ?? age < FORGET_MS)) return void rmSync(path, { force: true });
        if (name.endsWith('.tmp')) return undefined;
        return { id, catalog: catalogIn(path), expired: age > LEASE_MS };
      });
      return member ?? [];
    });
  }

  leave(): void {
    rmSync(this.path, { force: true });
  }
}

function catalogIn(path: string): string {
  const text = readFileSync(path, 'utf8');
  try {
    return String(JSON.parse(text));
  } catch {
    // A damaged file costs its member only its say in which definitions win.
    return '';
  }
}
