import { Cache } from './cache.js';
import { DAY, SECOND } from './civil.js';
import { invalid } from './error.js';

/** The offsets on each side of a clock change. With none nearby, `change` is Infinity. */
export interface Offsets {
  readonly before: number;
  readonly change: number;
  readonly after: number;
}

// Offsets are looked up for two days at a time, with a day's margin on each side so that the
// answer holds for wall times as well as instants. No zone changes twice within those four days.
const BUCKET = 2 * DAY;
const NO_OFFSET: Offsets = { before: 0, change: Infinity, after: 0 };

/** The one mapping between wall time and instants. */
export class Zone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat | undefined;
  readonly #buckets = new Cache<number, Offsets>(8192);
  readonly #offsetsByText = new Cache<string, number>(256);
  #bucket = Number.NaN;
  #offsets = NO_OFFSET;

  constructor(name: string, format?: Intl.DateTimeFormat) {
    this.name = name;
    this.#format = format;
  }

  /** The offsets within a day of `time`, which may be an instant or a wall time. */
  near(time: number): Offsets {
    const bucket = Math.floor(time / BUCKET);
    if (bucket !== this.#bucket && this.#format) {
      this.#offsets = this.#buckets.get(bucket, this.#survey);
      this.#bucket = bucket;
    }
    return this.#offsets;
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

  /** The changes that put the clock forward between two instants, inclusive. */
  *gaps(from: number, to: number): Generator<Offsets> {
    for (let time = from; this.#format && time < to + 2 * BUCKET; time += 2 * BUCKET) {
      const offsets = this.near(time);
      const { before, change, after } = offsets;
      if (after > before && change >= from && change <= to) yield offsets;
    }
  }

  readonly #survey = (bucket: number): Offsets => {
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
    return this.#offsetsByText.get(this.#format?.format(instant) ?? '', readOffset);
  }
}

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+−-])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * SECOND;
  return sign === '+' ? size : 0 - size;
}

const zones = new Cache<string, Zone>(128);
const UTC = /^(etc\/)?(utc|gmt)$/i;
// ICU also takes abbreviations that IANA lacks, and reads BST as Bangladesh. Only some versions
// of Node take bare offsets.
const NOT_IANA = /^(?!CET|EET|MET|WET|EST|MST|HST|UCT|PRC|ROC|ROK)[a-z]{3}$|^[^a-z]|^$/i;

export function zoneNamed(name: string): Zone {
  return zones.get(name, openZone);
}

function openZone(given: string): Zone {
  const name = typeof given === 'string' ? given.trim() : '';
  if (UTC.test(name)) return new Zone('UTC');
  const unknown = () => invalid('timezone', given, 'use an IANA name such as "Europe/Berlin".');
  if (NOT_IANA.test(name)) throw unknown();
  let format: Intl.DateTimeFormat;
  try {
    // Intl adds a whole date unless some field is asked for, and this is the cheapest.
    const fields = { weekday: 'narrow', timeZoneName: 'longOffset' } as const;
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, ...fields });
  } catch {
    throw unknown();
  }
  // Only the letter case is taken from ICU, whose choice among aliases varies with its version.
  const known = format.resolvedOptions().timeZone;
  return new Zone(known.toLowerCase() === name.toLowerCase() ? known : name, format);
}

/** The zone's name, tidied. Throws if there is no such zone. */
export function checkZone(name: string): string {
  return zoneNamed(name).name;
}

const hostZones = new Cache<string | undefined, string>(1);

/** The zone of this process, or UTC if it has none with a name. */
export function hostZone(): string {
  return hostZones.get(process.env.TZ, (setting) => {
    if (setting && UTC.test(setting)) return 'UTC';
    const name: string | undefined = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    return !name || name === 'Etc/Unknown' || NOT_IANA.test(name) ? 'UTC' : name;
  });
}
