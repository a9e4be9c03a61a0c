import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LineError } from './report.js';
import { type FlatElement, listElements } from './xml-rows.js';
import type { ThreadAnswer } from './xml-thread.js';
import { yieldToRequests } from './yield-to-requests.js';

/** Names are in lower case and have no namespace prefix. */
export interface Element {
  name: string;
  line: number;
  attributes: ReadonlyMap<string, string>;
  children: Element[];
  /** Without the space around it, unless that is in CDATA or written as a reference. */
  text: string;
}

/** The parser cannot pause, so it gets a longer document in a thread of its own. */
const MAX_LENGTH_IN_PLACE = 64 * 1024;
/**
 * Node lends a thread at its limit 16 MB in which to stop. If one collection promotes more than
 * that from the young generation, as it does by default on Node 24, the whole process aborts.
 */
const THREAD_LIMITS = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 12 };
const NO_ATTRIBUTES = new Map<string, string>();

/** The root element. Rejects with a LineError unless the text is well-formed and whole. */
export async function parseXml(xml: string): Promise<Element> {
  const batches = xml.length > MAX_LENGTH_IN_PLACE ? await parseInThread(xml) : undefined;
  if (!batches) return parseXmlInPlace(xml);
  const open: Element[] = [];
  for (const batch of batches) {
    await yieldToRequests();
    addRows(open, JSON.parse(batch));
  }
  return open[0] as Element;
}

/** As `parseXml`, for a text that is short or a caller that has a thread of its own. */
export function parseXmlInPlace(xml: string): Element {
  const open: Element[] = [];
  addRows(open, listElements(xml));
  return open[0] as Element;
}

/** `open` holds the latest element at each depth. */
function addRows(open: Element[], rows: FlatElement[]): void {
  for (const [depth, name, line, pairs, text] of rows) {
    const attributes = pairs.length > 0 ? new Map(pairs) : NO_ATTRIBUTES;
    const element = { name, line, attributes, children: [], text };
    open[depth - 1]?.children.push(element);
    open[depth] = element;
  }
}

/** Starts one of the bundle's entries in a thread whose heap is limited. */
export function startThread(entry: string, workerData?: unknown): Worker {
  const options = { workerData, execArgv: [], resourceLimits: THREAD_LIMITS };
  // At `new Worker`, Turbopack would try to bundle every file that the path could mean, and fail.
  return Reflect.construct(Worker, [join(__dirname, entry), options]);
}

export function isOutOfMemory(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
}

/** Undefined if no thread starts: a host can limit threads, and a bundler leaves out their file. */
async function parseInThread(xml: string): Promise<string[] | undefined> {
  let answer: ThreadAnswer;
  try {
    [answer] = await once(startThread('xml-thread.js', xml), 'message');
  } catch (error) {
    if (!isOutOfMemory(error)) return undefined;
    throw new LineError(1, 'The file takes too much memory to read. Does it hold an endless tag?');
  }
  if ('batches' in answer) return answer.batches;
  throw new LineError(answer.line, answer.message);
}
