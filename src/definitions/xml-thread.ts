// The entry of the worker thread that parses a large document.
import { parentPort, workerData } from 'node:worker_threads';
import { LineError } from './report.js';
import { listElements } from './xml-rows.js';

/** Rows come in batches of JSON, because receiving them all as objects would stall the site. */
export type ThreadAnswer = { batches: string[] } | { line: number; message: string };

const BATCH_ROWS = 2000;

function answer(text: string): ThreadAnswer {
  try {
    const rows = listElements(text);
    const batches = [];
    while (rows.length > 0) batches.push(JSON.stringify(rows.splice(0, BATCH_ROWS)));
    return { batches };
  } catch (error) {
    return { line: error instanceof LineError ? error.line : 1, message: (error as Error).message };
  }
}

parentPort?.postMessage(answer(workerData));
