import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasChanged, signatureOf, type Watched } from '../definitions/watched.js';
import { RENEW_MS, type Settings, TRIGGER_NOTE_MS } from '../store/contract.js';
import { replaceFile } from '../store/file/folder.js';
import { journalPath, latestGeneration } from '../store/file/names.js';
import { Presence } from '../store/file/presence.js';
import type { Host } from './host.js';

/** A note older than this is not trusted, so that nothing it has missed can last. */
const NOTE_LIFE_MS = 7 * 24 * 3600_000;

/** What a site that found nothing to do leaves for the next process. It is only a cache. */
export interface Note {
  /** Of the options and the zone. */
  fingerprint: string;
  watched: Watched;
  /** The journal as the writer had read it. */
  journal: string;
  catalog: string;
  at: number;
  /** Null for never. */
  dueAt: number | null;
  lastTrigger: Settings['lastTrigger'];
}

/**
 * Lets a process that wakes with nothing due and no file changed go without the engine, the
 * parsers and the zone data. On hosts that stop idle processes, that is most processes.
 */
export class Slumber {
  /** The note on which this process has slept. */
  note: Note | null = null;
  private readonly path: string;
  private readonly presence: Presence;
  private fingerprinted: string | undefined;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly dir: string,
    private readonly options: Host['options'],
    me: string,
  ) {
    this.path = join(dir, 'idle.json');
    this.presence = new Presence(dir, me);
  }

  /** When something is next due, or null if the engine has to look. */
  doze(trigger: NonNullable<Note['lastTrigger']>): number | null {
    try {
      const note = this.read();
      if (note === null || note.fingerprint !== this.fingerprint) return null;
      const dueAt = note.dueAt ?? Infinity;
      if (trigger.at < note.at || trigger.at >= Math.min(dueAt, note.at + NOTE_LIFE_MS))
        return null;
      if (note.journal !== this.journal() || hasChanged(note.watched)) return null;
      // Processes of an older version have to see that these definitions have a living holder.
      this.presence.renew(note.catalog);
      if (this.note === null) this.keepPresent();
      if (trigger.at - (note.lastTrigger?.at ?? -Infinity) >= TRIGGER_NOTE_MS) {
        this.write({ ...note, lastTrigger: trigger });
      }
      this.note = note;
      return dueAt;
    } catch {
      // The engine meets the same fault, and reports it.
      return null;
    }
  }

  /** With `leave`, the process also stops being a member. */
  end(leave: boolean): void {
    clearInterval(this.renewal);
    if (leave && this.note) this.presence.leave();
  }

  read(): Note | null {
    try {
      return JSON.parse(readFileSync(this.path, 'utf8')) as Note;
    } catch {
      return null;
    }
  }

  write(note: Omit<Note, 'fingerprint'>): void {
    replaceFile(this.path, JSON.stringify({ ...note, fingerprint: this.fingerprint }));
  }

  /** Changes with every write to the store. Null if there is no store. */
  journal(): string | null {
    const generation = latestGeneration(this.dir);
    if (generation === 0) return null;
    return `${generation} ${signatureOf(journalPath(this.dir, generation), 'content')}`;
  }

  private keepPresent(): void {
    this.presence.members();
    this.renewal = setInterval(() => {
      try {
        this.presence.renew((this.note as Note).catalog);
      } catch {
        // The next trigger wakes the engine, which reports it.
      }
    }, RENEW_MS).unref();
  }

  private get fingerprint(): string {
    if (this.fingerprinted !== undefined) return this.fingerprinted;
    const {
      root,
      definitions,
      packages,
      jobs,
      handlers = {},
      options,
      timezone,
      queue,
    } = this.options;
    // Asking Intl for the host's zone would cost more than all the rest.
    const zone = timezone ?? process.env.TZ ?? signatureOf('/etc/localtime', 'content');
    const facts = [root, definitions, packages, jobs, Object.keys(handlers), options, queue, zone];
    this.fingerprinted = createHash('sha256')
      .update(
        JSON.stringify([facts, process.version], (_, v) =>
          typeof v === 'function' ? 'function' : v,
        ),
      )
      .digest('hex');
    return this.fingerprinted;
  }
}
