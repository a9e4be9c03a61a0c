import { dirname } from 'node:path';
import type { Job } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { didYouMean } from '../model/spelling.js';
import { FieldError, fault, fieldOf, nameWithId, type RawInput } from './checks.js';
import { isLoneTime, RECURRENCE_FIELDS, scheduleOf } from './ext-ini-schedule.js';
import { iniLines, pairsOf, splitEntry, unquote } from './ini.js';
import { buildJob } from './job-input.js';
import {
  checkSchedule,
  emptyFile,
  idPrefix,
  MAX_JOBS,
  type ParsedFile,
  type ReadContext,
  TOO_MANY_JOBS,
} from './parsed-file.js';
import { LineError } from './report.js';
import { flagOrText, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import { yieldToRequests } from './yield-to-requests.js';

export const INI_FIELDS = ['at', 'event', ...RECURRENCE_FIELDS.values()];
const MAX_LINE_LENGTH = 32_768;

export const isIni = (file: string) => /\.ini(\.(?!xml$)\w+)?$/i.test(file);

/** Reads the [SCHED] section of BadBlue's EXT.INI. */
export async function readExtIni(text: string, context: ReadContext): Promise<ParsedFile> {
  const { report } = context;
  const parsed = emptyFile(report);
  const scheduling = { on: false, line: 0 };
  let sectionLine = 0;
  let hint = '';
  for (const { line, section, text: written } of iniLines(text)) {
    if (line % 16 === 0) await yieldToRequests();
    if (section === 'sched') sectionLine ||= line;
    if (written === '' || (section !== 'sched' && section !== 'flds')) continue;
    const [key, value] = splitEntry(written) ?? [];
    if (section === 'flds') {
      if (key?.toLowerCase() !== 'scheduling') {
        if (key && line < 1000)
          hint ||= didYouMean(key, ['scheduling']) && ` Line ${line} may be a misspelling of it.`;
        continue;
      }
      scheduling.on =
        flagOrText(unquote((value as string).split(/[;#]/, 1)[0]?.trim() ?? '')) === true;
      scheduling.line = line;
      continue;
    }
    if (parsed.jobs.length + parsed.broken.length === MAX_JOBS)
      throw new LineError(line, TOO_MANY_JOBS);
    // Without its key, a line would start with a field, or with part of an event.
    const named =
      key !== undefined && !/["/:]/.test(key) && !INI_FIELDS.includes(key.toLowerCase());
    const id = named ? idPrefix(context.owner.name) + key : null;
    try {
      if (id === null)
        throw new FieldError('', 'expected one line such as job1=at=21:40 event="...".');
      if (written.length > MAX_LINE_LENGTH)
        throw new FieldError('', `the line has over ${MAX_LINE_LENGTH} characters.`);
      // A comment after the job may be in any encoding, so the fields are what is checked.
      if (id.includes(UNREADABLE)) throw new FieldError('', `the key ${UNREADABLE_ADVICE}`);
      if (value === '')
        report.warn(line, `${nameWithId('Job', id)} is empty, so it is ignored.`, id);
      else parsed.jobs.push(readJob(id, value as string, line, context));
    } catch (error) {
      const field = RECURRENCE_FIELDS.get(fieldOf(error));
      const subject = nameWithId('Job', id) + (field ? `, ${field}` : '');
      report.error(line, `${subject}: ${messageOf(error)}`, id?.slice(0, 200));
      parsed.broken.push(id);
    }
    await yieldToRequests();
  }
  if (sectionLine === 0)
    throw new LineError(1, 'The file has no [SCHED] section. Add one, even if it is empty.');
  if (!scheduling.on) {
    for (const job of parsed.jobs) job.enabled = false;
    report.warn(
      scheduling.line || sectionLine,
      `The jobs are disabled, because [FLDS] does not say scheduling=Yes.${hint}`,
    );
  }
  return parsed;
}

function readJob(id: string, text: string, line: number, context: ReadContext): Job {
  const { report } = context;
  const pairs = new Map<string, string>();
  for (const [name, value] of pairsOf(text)) {
    if (pairs.has(name)) throw fault(name, 'is given twice. Keep one of them.');
    if (value.includes(UNREADABLE)) throw fault(name, UNREADABLE_ADVICE);
    // The checks of the other fields show the value, and a URL can hold a password.
    if (name !== 'event' && INI_FIELDS.includes(name) && /@|:\/\//.test(value)) {
      throw fault(name, 'runs into a URL. Write that as event="...".');
    }
    if (!INI_FIELDS.includes(name)) report.unknown(line, 'field', name, INI_FIELDS);
    else if (value !== '') pairs.set(name, value);
  }
  const ignored = (name: string) => pairs.has(name) && name !== 'recurstartdate';
  const useless = pairs.has('recurs') ? undefined : [...RECURRENCE_FIELDS.values()].find(ignored);
  if (useless)
    report.warn(
      line,
      `${nameWithId('Job', id)}: without recurs it runs once, and ${useless} is ignored.`,
      id,
    );
  const input = { id, schedule: scheduleOf(pairs), ...actionOf(pairs.get('event')) };
  const job = buildJob(input, dirname(report.file));
  if (!useless && isLoneTime(pairs)) {
    const advice = 'Add recurs=daily to run it every day, or give at a date to run it once.';
    report.warn(line, `${nameWithId('Job', id)}: without recurs it runs only once. ${advice}`, id);
  }
  job.package = context.owner.name;
  job.source = { file: report.file, line };
  checkSchedule(job, context);
  return job;
}

function actionOf(event: string | undefined): RawInput {
  if (event === undefined) throw fault('event', 'is missing. Give a URL or "run COMMAND".');
  const isCommand = /^run\s/i.test(event);
  if (!isCommand && !/^https?:/i.test(event)) {
    throw fault('event', 'must be an http:// or https:// URL, or "run COMMAND".');
  }
  const body = isCommand ? event.slice(4).trim() : event;
  const at = isCommand ? redirectionIn(body) : body.indexOf('>');
  const target = at === -1 ? body : body.slice(0, at).trim();
  const [, arrows, path] = (at === -1 ? null : /^(>>?)(.*)$/s.exec(body.slice(at))) ?? [];
  const capture = arrows && arrows + unquote((path as string).trim());
  return isCommand ? { command: target, capture } : { url: target, capture };
}

/** Where a plain `>file` ends the command. Any other redirection is left to the shell. */
function redirectionIn(command: string): number {
  const bare = command.replace(/"[^"]*"|'[^']*'/g, (quoted) => quoted.replace(/[^$`]/g, '_'));
  const at = bare.indexOf('>');
  if (at === -1 || /(^|\s)\d$|[&\\]$/.test(bare.slice(0, at))) return -1;
  return /^\s*~|[<>|&$`]|;\s/.test(bare.slice(at).replace(/^>>?/, '')) ? -1 : at;
}
