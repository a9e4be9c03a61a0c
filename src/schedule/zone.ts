import { Cache } from './cache.js';
import { DAY, MINUTE, SECOND } from './civil.js';
import { zoneAdvice } from './dialects/windows-zones.js';
import { invalid } from './error.js';

/** The offsets on each side of a clock change. With none nearby, `change` is Infinity. */
export interface Offsets {
  readonly before: number;
  readonly change: number;
  readonly after: number;
}

/** A zone's offsets from one instant to another, as plain JSON. */
export interface OffsetTable {
  readonly name: string;
  readonly from: number;
  readonly to: number;
  readonly first: number;
  readonly changes: readonly Offsets[];
}

// Offsets are looked up for two days at a time, with a day's margin on each side so that the
// answer holds for wall times as well as instants. No zone changes twice within those four days.
const BUCKET = 2 * DAY;
/** `UTC`, or such as `UTC+09:00`, which is nine hours ahead of it all year. */
const FIXED = /^UTC([+-]([01]\d|2[0-3]):[0-5]\d)?$/;

/**
 * The one mapping between wall time and instants. A process's first `Intl.DateTimeFormat` takes
 * some 12 ms, so none is made until an offset is needed that the zone's table lacks.
 */
export class Zone {
  readonly #buckets = new Cache<number, Offsets>(8192);
  readonly #fixed: Offsets | undefined;
  #format: Intl.DateTimeFormat | undefined;
  /** Offsets that an earlier process looked up. */
  table: OffsetTable | undefined;

  constructor(readonly name: string) {
    if (!FIXED.test(name)) return;
    const offset = readOffset(name);
    this.#fixed = { before: offset, change: Infinity, after: offset };
  }

  /** The offsets within a day of `time`, which may be an instant or a wall time. */
  near(time: number): Offsets {
    return this.#fixed ?? this.#buckets.get(Math.floor(time / BUCKET), this.#findOffsets);
  }

  /** What the clock shows at an instant. */
  toWall(instant: number): number {
    const { before, change, after } = this.near(instant);
    return instant + (instant < change ? before : after);
  }

  /** A skipped wall time is the end of its gap, and a repeated one is its first occurrence. */
  toInstant(wall: number): number {
    const { before, change, after } = this.near(wall);
    return wall - before < change ? wall - before : Math.max(wall - after, change);
  }

  /** The latest wall time that has come by an instant. It stands still while an hour repeats. */
  reached(instant: number): number {
    const { before, change, after } = this.near(instant);
    return instant < change ? instant + before : Math.max(instant + after, change + before - 1);
  }

  /** The clock changes between two instants, inclusive. */
  *changes(from: number, to: number): Generator<Offsets> {
    for (let time = from; !this.#fixed && time < to + 2 * BUCKET; time += 2 * BUCKET) {
      const offsets = this.near(time);
      if (offsets.change >= from && offsets.change <= to) yield offsets;
    }
  }

  /** The offsets of the year that holds `now`, and of the years before and after it. */
  tableAround(now: number): OffsetTable {
    const year = new Date(now).getUTCFullYear();
    const [from, to] = [Date.UTC(year - 1, 0), Date.UTC(year + 2, 0)];
    if (this.table?.from === from) return this.table;
    const first = this.toWall(from) - from;
    return { name: this.name, from, to, first, changes: [...this.changes(from, to)] };
  }

  readonly #findOffsets = (bucket: number): Offsets => {
    let low = bucket * BUCKET - DAY;
    let high = low + 2 * BUCKET;
    const before = this.#lookUp(low);
    const after = this.#lookUp(high);
    if (before === after) return { before, change: Infinity, after };
    while (high - low > SECOND) {
      const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
      if (this.#lookUp(middle) === before) low = middle;
      else high = middle;
    }
    return { before, change: high, after };
  };

  #lookUp(instant: number): number {
    const table = this.table;
    if (table && instant >= table.from && instant <= table.to) {
      return table.changes.findLast(({ change }) => change <= instant)?.after ?? table.first;
    }
    this.#format ??= offsetFormat(this.name);
    return readOffset(this.#format.format(instant));
  }
}

/** Intl adds a whole date unless some field is asked for, and the weekday is the cheapest. */
const offsetFormat = (timeZone: string) =>
  new Intl.DateTimeFormat('en-US', { timeZone, weekday: 'narrow', timeZoneName: 'longOffset' });

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /(?:GMT|UTC)([+−-])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * SECOND;
  return sign === '+' ? size : 0 - size;
}

const zones = new Cache<string, Zone>(128);
const UTC = /^(etc\/)?(utc|gmt)$/i;
// ICU also takes abbreviations that IANA lacks, and reads BST as Bangladesh. Only some versions
// of Node take bare offsets.
const NOT_IANA = /^(?!CET|EET|MET|WET|EST|MST|HST|UCT|PRC|ROC|ROK)[a-z]{3}$|^[^a-z]|^$/i;

/** Throws if there is no such zone. */
export function zoneNamed(name: string): Zone {
  return zones.get(name, () => new Zone(normalizeName(name)));
}

/** Takes the table that the zone called `name` gave in an earlier process. */
export function restoreZone(name: string, table: OffsetTable): void {
  for (const key of [table.name, name]) zones.get(key, () => new Zone(table.name)).table = table;
}

let listed: readonly string[] | undefined;

/** This list is far cheaper to get than a date format, but it leaves out aliases. */
function isListed(name: string): boolean {
  listed ??= Intl.supportedValuesOf('timeZone');
  return listed.includes(name);
}

function normalizeName(given: string): string {
  const name = typeof given === 'string' ? given.trim() : '';
  if (UTC.test(name)) return 'UTC';
  if (FIXED.test(name)) return name;
  const unknown = () => invalid('timezone', given, zoneAdvice(name));
  if (NOT_IANA.test(name)) throw unknown();
  if (isListed(name)) return name;
  try {
    // Only the letter case is taken from ICU, whose choice among aliases varies with its version.
    const known = offsetFormat(name).resolvedOptions().timeZone;
    return known.toLowerCase() === name.toLowerCase() ? known : name;
  } catch {
    throw unknown();
  }
}

/** The zone's name, normalized. Throws if there is no such zone. */
export function checkZone(name: string): string {
  return zoneNamed(name).name;
}

/** The name of the zone that is always so many minutes ahead of UTC. */
export function fixedZoneName(minutes: number): string {
  if (minutes === 0) return 'UTC';
  const clock = new Date(Math.abs(minutes) * MINUTE).toISOString().slice(11, 16);
  return `UTC${minutes > 0 ? '+' : '-'}${clock}`;
}
