import { createHash } from 'node:crypto';
import { close, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { hasChanged, signatureOf, type Watched } from '../definitions/watched.js';
import type { Outlook } from '../engine/dispatcher.js';
import { RENEW_MS, type Settings, TRIGGER_NOTE_MS } from '../store/contract.js';
import { type HeldJournal, journalPath, latestGeneration } from '../store/file/names.js';
import { Presence } from '../store/file/presence.js';
import type { SiteOptions } from './facade.js';
import { type JsonFile, jsonFile } from './json-file.js';

/** An entry older than this is not trusted, so that nothing it has missed can last. */
const MAX_AGE_MS = 7 * 24 * 3600_000;

/** What a process that found nothing to do knew at that moment. */
export interface IdleState {
  /** Of the options and the zone. */
  fingerprint: string;
  watched: Watched;
  /** The journal's signature. */
  journal: string;
  catalog: string;
  at: number;
  /** Null for never. */
  dueAt: number | null;
  /** When the engine has to be loaded though no trigger comes, or null. */
  resumesAt: number | null;
  lastTrigger: Settings['lastTrigger'];
}

/**
 * Lets a process that wakes with nothing due and no file changed go without the engine, the
 * parsers and the zone data. On hosts that stop idle processes, that is most processes.
 */
export class IdleCache {
  /** Kept open while the process sleeps, so that a store deleted meanwhile can be written back. */
  heldJournal: HeldJournal | undefined;
  /** The state by which this process has last answered a trigger. */
  private used: IdleState | null = null;
  private readonly file: JsonFile;
  private readonly presence: Presence;
  private fingerprinted: string | undefined;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    readonly dir: string,
    private readonly options: SiteOptions,
    private readonly middleware: readonly unknown[],
    me: string,
  ) {
    this.file = jsonFile(join(dir, 'idle.json'));
    this.presence = new Presence(dir, me);
  }

  /** When something is next due, or undefined if the engine has to look. */
  outlook(
    trigger: NonNullable<IdleState['lastTrigger']>,
  ): Pick<Outlook, 'dueAt' | 'resumesAt'> | undefined {
    try {
      const state = this.read();
      if (state === null || !this.holds(state, trigger.at)) return undefined;
      this.holdJournal();
      // Processes with other definitions have to see that these have a living holder.
      this.presence.renew(state.catalog);
      if (this.used === null) this.keepLease();
      if (trigger.at - (state.lastTrigger?.at ?? -Infinity) >= TRIGGER_NOTE_MS) {
        this.write({ ...state, lastTrigger: trigger });
      }
      this.used = state;
      return { dueAt: state.dueAt ?? Infinity, resumesAt: state.resumesAt ?? Infinity };
    } catch {
      // The engine meets the same fault, and reports it.
      return undefined;
    }
  }

  /** Leaves the lease to the engine, and tells it what happened without it. */
  handOver(): { watched: Watched | undefined; lastTrigger: IdleState['lastTrigger'] } {
    clearInterval(this.renewal);
    this.releaseJournal();
    return { watched: this.used?.watched, lastTrigger: this.read()?.lastTrigger };
  }

  /** For a process that closes without ever having loaded the engine. */
  leave(): void {
    clearInterval(this.renewal);
    this.releaseJournal();
    if (this.used) this.presence.leave();
  }

  write(state: Omit<IdleState, 'fingerprint'>): void {
    this.file.write({ ...state, fingerprint: this.fingerprint });
  }

  /** Changes with every write to the store. Null if there is no store. */
  journalSignature(): string | null {
    const generation = latestGeneration(this.dir);
    if (generation === 0) return null;
    return `${generation} ${signatureOf(journalPath(this.dir, generation), 'content')}`;
  }

  private read(): IdleState | null {
    return this.file.read() as IdleState | null;
  }

  private holds({ fingerprint, at, dueAt, journal, watched }: IdleState, now: number): boolean {
    if (now < at || now >= Math.min(dueAt ?? Infinity, at + MAX_AGE_MS)) return false;
    if (fingerprint !== this.fingerprint) return false;
    return journal === this.journalSignature() && !hasChanged(watched);
  }

  private holdJournal(): void {
    const generation = latestGeneration(this.dir);
    const fd = openSync(journalPath(this.dir, generation), constants.O_RDWR | constants.O_APPEND);
    this.releaseJournal();
    this.heldJournal = { generation, fd };
  }

  private releaseJournal(): void {
    if (this.heldJournal) close(this.heldJournal.fd, () => {});
    this.heldJournal = undefined;
  }

  private keepLease(): void {
    // Listing the members clears away those that have died.
    this.presence.members();
    this.renewal = setInterval(() => {
      try {
        this.presence.renew((this.used as IdleState).catalog);
        // Another process may have moved on to a new journal.
        this.holdJournal();
      } catch {
        // The next trigger wakes the engine, which reports it.
      }
    }, RENEW_MS).unref();
  }

  private get fingerprint(): string {
    if (this.fingerprinted !== undefined) return this.fingerprinted;
    const { root, definitions, packages, jobs, handlers, options, timezone, queue } = this.options;
    // Asking Intl for the host's zone would cost more than all the rest.
    const zone = timezone ?? process.env.TZ ?? signatureOf('/etc/localtime', 'content');
    const { alerts, context, scriptHost, keepAwake, limits, bundle, execute } = this.options;
    // The store has to learn of these before the CLI runs a job without them.
    const traits = [context !== undefined, this.middleware.length > 0, scriptHost, execute];
    // A handler that is an instance can lead to the whole app, and back to itself.
    const names = handlers && Object.keys(handlers);
    const channels = typeof alerts?.handler === 'object' ? { ...alerts, handler: 0 } : alerts;
    const facts = [root, definitions, packages, jobs, names, options, queue, zone, channels];
    const withoutCode = (_: string, value: unknown) => (typeof value === 'function' ? 0 : value);
    const text = JSON.stringify(
      [facts, traits, keepAwake, limits, bundle, process.version],
      withoutCode,
    );
    this.fingerprinted = createHash('sha256').update(text).digest('hex');
    return this.fingerprinted;
  }
}
