import { createHash } from 'node:crypto';
import { lstatSync, unlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Notes that the owner has been told of an outage, for all of the site's processes on this machine.
 * The store cannot hold that, so it is the time of an empty file in the temporary folder. If that
 * file cannot be made, only this process knows. No method throws.
 */
export class OutageMarker {
  private readonly path: string;
  private ownTime: number | undefined;

  /** `site` is any text that is the same for all of the site's processes. */
  constructor(site: string) {
    const hash = createHash('sha256').update(site).digest('hex').slice(0, 16);
    this.path = join(tmpdir(), `visitcron-outage-${hash}`);
  }

  /** When it was set, or undefined if it is not. */
  get time(): number | undefined {
    return this.ownTime ?? this.fileTime();
  }

  /** False if another process has set it. */
  set(now: number): boolean {
    try {
      writeFileSync(this.path, '', { flag: 'wx', mode: 0o600 });
      utimesSync(this.path, new Date(now), new Date(now));
    } catch {
      if (this.fileTime() !== undefined) return false;
      this.ownTime = now;
    }
    return true;
  }

  /** False if it was not set, as when another process has cleared it. */
  clear(): boolean {
    const wasOwn = this.ownTime !== undefined;
    this.ownTime = undefined;
    try {
      unlinkSync(this.path);
      return true;
    } catch {
      return wasOwn;
    }
  }

  private fileTime(): number | undefined {
    try {
      const stats = lstatSync(this.path, { throwIfNoEntry: false });
      // The folder may be shared, and another user's file must not silence the site.
      return stats && stats.uid === (process.getuid?.() ?? stats.uid) ? stats.mtimeMs : undefined;
    } catch {
      return undefined;
    }
  }
}
