import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { pace } from './pace.js';
import { LineError } from './report.js';
import { listElements, type Row } from './xml-rows.js';
import type { ThreadAnswer } from './xml-thread.js';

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
const THREAD_HEAP_MB = 256;
const NO_ATTRIBUTES = new Map<string, string>();

/** The root element. Rejects with a LineError unless the text is well-formed and whole. */
export async function parseXml(xml: string): Promise<Element> {
  const batches = xml.length > MAX_LENGTH_IN_PLACE ? await parseInThread(xml) : undefined;
  const open: Element[] = [];
  const add = ([depth, name, line, pairs, text]: Row) => {
    const attributes = pairs.length > 0 ? new Map(pairs) : NO_ATTRIBUTES;
    const element = { name, line, attributes, children: [], text };
    open[depth - 1]?.children.push(element);
    open[depth] = element;
  };
  if (!batches) listElements(xml).forEach(add);
  for (const batch of batches ?? []) {
    await pace();
    (JSON.parse(batch) as Row[]).forEach(add);
  }
  return open[0] as Element;
}

/** Undefined if no thread starts: a host can limit threads, and a bundler leaves out their file. */
async function parseInThread(xml: string): Promise<string[] | undefined> {
  let answer: ThreadAnswer;
  try {
    const thread = new Worker(join(__dirname, 'xml-thread.js'), {
      workerData: xml,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: THREAD_HEAP_MB },
    });
    [answer] = await once(thread, 'message');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') return undefined;
    throw new LineError(1, 'The file takes too much memory to read. Does it hold an endless tag?');
  }
  if ('batches' in answer) return answer.batches;
  throw new LineError(answer.line, answer.message);
}
