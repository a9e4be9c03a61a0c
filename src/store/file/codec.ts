import type { Entry } from '../ledger/entry.js';
import {
  packEnd,
  packRun,
  packTask,
  packUpdate,
  trimmed,
  unpackEnd,
  unpackRun,
  unpackTask,
  unpackUpdate,
} from './record-codec.js';

// Turns ledger entries into the JSON of journal lines and back. record-codec.ts has the layout of
// the records in them. Every line of format 1 is also a line of format 2.

export function pack(entry: Entry) {
  switch (entry.type) {
    case 'jobs':
      return ['jobs', entry.updates.map(packUpdate)] as const;
    case 'add':
      // Without terms, the line means the same wherever it stands, so a snapshot can copy it.
      if (entry.additions.every(({ terms }) => !terms))
        return [
          'tasks',
          entry.additions.length,
          entry.additions.map((a) => packTask(a.task)),
        ] as const;
      return ['add', entry.additions.map((a) => [packTask(a.task), a.terms] as const)] as const;
    case 'hand':
      return trimmed([
        'hand',
        entry.ends.map((end) => packEnd(end, entry.owner)),
        entry.owner,
        entry.now,
        entry.claims,
        entry.limits,
      ]);
    case 'task':
      return ['task', packTask(entry.task)] as const;
    case 'run':
      return ['run', packRun(entry.run), entry.awaited] as const;
    default:
      return ['plain', entry] as const;
  }
}

type Packed = ReturnType<typeof pack>;

export function unpack(row: Packed): Entry {
  switch (row[0]) {
    case 'jobs':
      return { type: 'jobs', updates: row[1].map(unpackUpdate) };
    case 'tasks':
      return { type: 'add', additions: row[2].map((task) => ({ task: unpackTask(task) })) };
    case 'add': {
      const additions = row[1].map(([task, terms]) => ({ task: unpackTask(task), terms }));
      return { type: 'add', additions };
    }
    case 'hand': {
      const [type, ends, owner, now, claims, limits] = row;
      return {
        type,
        ends: ends.map((end) => unpackEnd(end, owner)),
        owner,
        now,
        claims,
        ...(limits && { limits }),
      };
    }
    case 'task':
      return { type: 'task', task: unpackTask(row[1]) };
    case 'run':
      return { type: 'run', run: unpackRun(row[1]), awaited: row[2] };
    case 'plain':
      return row[1];
  }
}

export const encode = (entry: Entry): string => JSON.stringify(pack(entry));

const OPENING_BRACKET = 91;

/** Undefined for a line that holds no entry, such as a header that has slipped from its place. */
export function decode(json: Buffer): Entry | undefined {
  return json[0] === OPENING_BRACKET ? unpack(JSON.parse(json.toString()) as Packed) : undefined;
}

/** How many tasks the entry adds, if it does so without terms. Else 0. */
export function plainTasksIn(json: Buffer): number {
  return Number(/^\["tasks",(\d+),/.exec(json.toString('latin1', 0, 20))?.[1] ?? 0);
}
