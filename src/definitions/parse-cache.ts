import { version } from '../../package.json';
import { crc32 } from '../model/crc32.js';
import type { Job } from '../model/job.js';
import { type CronExpression, parseCron, restoreCron } from '../schedule/cron-expression.js';
import { type OffsetTable, restoreZone, zoneNamed } from '../schedule/zone.js';
import type { ParsedFile, ReadContext } from './parsed-file.js';
import { yieldToRequests } from './yield-to-requests.js';

/** Keeps one JSON value between processes. Neither method throws, and `read` may give anything. */
export interface CacheStorage {
  read(): unknown;
  write(value: unknown): void;
}

interface Content {
  files: [key: string, parsed: ParsedFile][];
  crons: [expression: string, parsed: CronExpression][];
  zones: [name: string, table: OffsetTable][];
}

// The storage is read and written in one go, so it must stay small enough not to stall the site.
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_EXPRESSIONS = 2000;

/**
 * Spares one load the parsing that an earlier one did, in this process or another, and so the
 * loading of the parsers and of Node's zone data. Stored content that is damaged counts as none.
 */
export class ParseCache {
  readonly #storage: CacheStorage | undefined;
  readonly #stored: string | undefined;
  /** Parsed files, by a key that holds all that the result depends on. */
  readonly #known: Map<string, ParsedFile>;
  readonly #used = new Map<string, ParsedFile>();
  readonly #toStore: Content['files'] = [];
  #bytesToStore = 0;

  /** Also hands the stored cron expressions and zones to the schedule compiler. */
  constructor(storage: CacheStorage | undefined, previous: ParseCache | undefined) {
    this.#storage = storage;
    this.#known = new Map(previous ? previous.#used : []);
    const { json, checksum } = Object(storage?.read()) as Record<string, unknown>;
    if (typeof json !== 'string' || checksum !== checksumOf(json)) return;
    this.#stored = json;
    const { files, crons, zones } = JSON.parse(json) as Content;
    for (const [key, parsed] of files) this.#known.set(key, parsed);
    for (const [expression, parsed] of crons) restoreCron(expression, parsed);
    for (const [name, table] of zones) restoreZone(name, table);
  }

  /** What `parse` gives. It is not called if the same bytes were parsed in the same context. */
  async file(bytes: Buffer, context: ReadContext, parse: () => Promise<ParsedFile>) {
    const { report, owner, seed, timezone } = context;
    const key = JSON.stringify([report.file, bytes.length, crc32(bytes), owner, seed, timezone]);
    const parsed = this.#known.get(key) ?? (await parse());
    if (!isReusable(parsed)) return parsed;
    this.#used.set(key, parsed);
    if (this.#bytesToStore + bytes.length <= MAX_FILE_BYTES) {
      this.#bytesToStore += bytes.length;
      this.#toStore.push([key, parsed]);
    }
    return parsed;
  }

  /** Ends the load: forgets what it did not use, and stores the rest unless that is there already. */
  async save(jobs: readonly Job[], siteZone: string, now: number): Promise<void> {
    this.#known.clear();
    if (!this.#storage) return;
    const schedules = new Set(jobs.map(({ settings }) => settings.schedule));
    const expressions = [...schedules].filter((schedule) => typeof schedule === 'string');
    const content: Content = {
      files: this.#toStore,
      crons: expressions.slice(0, MAX_EXPRESSIONS).map((text) => [text, parseCron(text)]),
      zones: [],
    };
    for (const name of new Set(jobs.map(({ settings }) => settings.timezone ?? siteZone))) {
      await yieldToRequests();
      content.zones.push([name, zoneNamed(name).tableAround(now)]);
    }
    const json = JSON.stringify(content);
    if (json !== this.#stored) this.#storage.write({ checksum: checksumOf(json), json });
  }
}

/**
 * An error may have been the system's, such as too many open files. And whether a schedule with an
 * interval and no start ever fires depends on the day on which it is read.
 */
function isReusable({ problems, jobs }: ParsedFile): boolean {
  const dependsOnToday = ({ settings: { schedule } }: Job) =>
    typeof schedule === 'object' && 'interval' in schedule && !schedule.start;
  return problems.every(({ level }) => level !== 'error') && !jobs.some(dependsOnToday);
}

/** It covers the versions too: another release may parse differently, or know newer zone rules. */
function checksumOf(json: string): number {
  return crc32(json, crc32(`${version} ${process.version} ${process.versions.tz}`));
}
