import { crc32 } from 'node:zlib';
import type { Job } from '../model/job.js';
import { type CronExpression, parseCron, restoreCron } from '../schedule/cron-expression.js';
import { type OffsetTable, restoreZone, zoneNamed } from '../schedule/zone.js';
import type { Reading } from './reading.js';

/** Keeps one JSON value between processes. Neither method throws, and `read` may give anything. */
export interface CacheStorage {
  read(): unknown;
  write(value: unknown): void;
}

/** Parsed files, by a key that holds all that the result depends on. */
export type ParsedFiles = Map<string, Reading>;

interface Content {
  files: [key: string, parsed: Reading][];
  crons: [expression: string, parsed: CronExpression][];
  zones: [name: string, table: OffsetTable][];
}

// The cache is read and written in one go, so it must stay small enough not to stall the site.
const MAX_BYTES = 1024 * 1024;
const MAX_EXPRESSIONS = 2000;

/**
 * Spares a new process the parsing that an earlier one did, and so the loading of the parsers and
 * of Node's zone data. Content that is damaged, or from other software, counts as none.
 */
export class ParseCache {
  readonly files: ParsedFiles = new Map();
  readonly #storage: CacheStorage;
  readonly #stored: string | undefined;

  /** Also hands the stored cron expressions and zones to the schedule compiler. */
  constructor(storage: CacheStorage) {
    this.#storage = storage;
    const { json, checksum } = Object(storage.read()) as Record<string, unknown>;
    if (typeof json !== 'string' || checksum !== checksumOf(json)) return;
    this.#stored = json;
    const { files, crons, zones } = JSON.parse(json) as Content;
    this.files = new Map(files);
    for (const [expression, parsed] of crons) restoreCron(expression, parsed);
    for (const [name, table] of zones) restoreZone(name, table);
  }

  /** Replaces the content with what a load has used, unless that is the same. */
  save(files: ParsedFiles, jobs: readonly Job[], siteZone: string, now: number): void {
    const schedules = new Set(jobs.map(({ settings }) => settings.schedule));
    const expressions = [...schedules].filter((schedule) => typeof schedule === 'string');
    const zones = new Set(jobs.map(({ settings }) => settings.timezone ?? siteZone));
    const content: Content = {
      files: smallFiles(files),
      crons: expressions.slice(0, MAX_EXPRESSIONS).map((text) => [text, parseCron(text)]),
      zones: [...zones].map((name) => [name, zoneNamed(name).tableAround(now)]),
    };
    const json = JSON.stringify(content);
    if (json !== this.#stored) this.#storage.write({ checksum: checksumOf(json), json });
  }
}

function smallFiles(files: ParsedFiles): Content['files'] {
  let room = MAX_BYTES;
  return [...files].filter(([, { size = 0 }]) => {
    if (size > room) return false;
    room -= size;
    return true;
  });
}

/** It covers the versions too: another release may parse differently, or know newer zone rules. */
function checksumOf(json: string): number {
  const { version } = require('visitcron/package.json') as { version: string };
  return crc32(json, crc32(`${version} ${process.version} ${process.versions.tz}`));
}
