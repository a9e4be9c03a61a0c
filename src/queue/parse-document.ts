import { basename } from 'node:path';
import { readJobDocument } from '../definitions/job-document.js';
import { newTaskRecord } from '../engine/tasks/records.js';
import type { Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import type { TaskRecord } from '../store/contract.js';
import { isSpill } from './names.js';

const OUTLINE_CHARACTERS = 4096;
const OUTLINE_ITEMS = 100;

export interface DocumentRules {
  root: string;
  maxTaskBytes: number;
}

export interface ParseRequest extends DocumentRules {
  /** The path that problems name. */
  file: string;
  now: number;
  /** For a list: the arguments are left out and long texts are cut, so that many fit in memory. */
  outline?: boolean;
}

/** With an error among the problems there is no task. */
export interface ParsedDocument {
  task: TaskRecord | null;
  problems: Problem[];
}

export function refused(file: string, message: string): ParsedDocument {
  return { task: null, problems: [{ level: 'error', kind: 'queue', file, message }] };
}

/** Turns a job document into the record of its task, without a pause. */
export function parseDocument(
  bytes: Uint8Array,
  { file, root, maxTaskBytes, now, outline }: ParseRequest,
): ParsedDocument {
  const spilled = isSpill(basename(file));
  // A spilled task was acknowledged, under the limit of whichever process took it.
  const maxBytes = spilled ? Infinity : maxTaskBytes;
  const { task, problems } = readJobDocument(bytes, file, root, maxBytes);
  if (!task) return { task, problems };
  const kept = outline ? (shorten({ ...task, args: undefined }) as Task) : task;
  // A spilled task came from `enqueue`, whose delay doubles and whose caller may be waiting.
  return { task: newTaskRecord({ ...kept, fixedDelay: !spilled }, spilled, now), problems };
}

function shorten(value: unknown): unknown {
  if (typeof value === 'string') return value.slice(0, OUTLINE_CHARACTERS);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.slice(0, OUTLINE_ITEMS).map(shorten);
  const entries = Object.entries(value).slice(0, OUTLINE_ITEMS);
  return Object.fromEntries(entries.map(([key, item]) => [shorten(key), shorten(item)]));
}
