import { readFileSync, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Job } from '../model/job.js';
import { quote } from './fields.js';
import { checkFileCount, readPackageJson, readPackageXml } from './manifest.js';
import type { Steps } from './pace.js';
import { emptyReading, type ReadContext, type Reading } from './reading.js';
import { LineError, Report } from './report.js';
import { checkSize, decode, Lines, UNREADABLE, UNREADABLE_ADVICE } from './text.js';

export interface Memory {
  known: Map<string, Reading>;
  used: Map<string, Reading>;
}

/**
 * An error may have been the system's, such as too many open files. And whether a schedule with an
 * interval and no start ever fires depends on the day on which it is read.
 */
function isReusable({ problems, jobs }: Reading): boolean {
  const dependsOnToday = ({ settings: { schedule } }: Job) =>
    typeof schedule === 'object' && 'interval' in schedule && !schedule.start;
  return problems.every(({ level }) => level !== 'error') && !jobs.some(dependsOnToday);
}

/** Reads a definition file of any format. A fault becomes a problem of the result. */
export function* readFile(file: string, context: ReadContext, memory: Memory): Steps<Reading> {
  const report = new Report(file);
  try {
    const stats = statSync(file);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new LineError(1, 'This is not a regular file.');
    checkSize(stats.size);
    const bytes = readFileSync(file);
    const size = bytes.length;
    const key = JSON.stringify([file, size, crc32(bytes), context]);
    const reading = memory.known.get(key) ?? {
      ...(yield* readBytes(bytes, report, context)),
      size,
    };
    checkFileCount(reading);
    if (isReusable(reading)) memory.used.set(key, reading);
    return reading;
  } catch (error) {
    report.caught(error);
    return { ...emptyReading(report.problems), failed: true };
  }
}

function* readBytes(bytes: Buffer, report: Report, context: ReadContext): Steps<Reading> {
  // npm itself reads a package.json as UTF-8, and most sites have no other file to decode.
  if (/\.json$/i.test(report.file)) return readPackageJson(new TextDecoder().decode(bytes), report);
  yield;
  const text = decode(bytes);
  yield;
  if (/\.ini(\.\w+)?$/i.test(report.file) && !/\.xml$/i.test(report.file)) {
    const { readExtIni } = require('./ext-ini.js') as typeof import('./ext-ini.js');
    return yield* readExtIni(text, report, context);
  }
  const { parseXml } = require('./xml.js') as typeof import('./xml.js');
  const root = yield* parseXml(text);
  if (root.name === 'package') return readPackageXml(root, report);
  if (root.name !== 'data') {
    throw new LineError(
      root.line,
      `The root element must be <data> or <package>, not ${quote(root.name)}.`,
    );
  }
  if (text.includes(UNREADABLE)) {
    report.warn(new Lines(text).at(text.indexOf(UNREADABLE)), `This line ${UNREADABLE_ADVICE}`);
  }
  const { readWcf } = require('./wcf.js') as typeof import('./wcf.js');
  return yield* readWcf(root, report, context);
}
