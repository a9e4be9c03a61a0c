import { counted, timestamp, utcOffset, wallDate } from '../../format.js';
import type { Options, Problem } from '../../index.js';
import {
  type CheckedJob,
  checkDefinitions,
  checkZone,
  describeSchedule,
  hostZone,
  hostZoneWarning,
  isInside,
  parseMoment,
  parseScheduleText,
  previewSchedule,
  resolvePath,
  stateDirOf,
  storedZone,
} from '../../tools.js';
import type { CommandContext } from '../context.js';
import { problemTable } from '../listings.js';
import { findSite } from '../locate.js';
import { table } from '../table.js';
import type { Terminal } from '../terminal.js';
import { oneLine } from '../text.js';

interface PreviewFlags {
  timezone?: string;
  from?: string;
  count: number;
}

function previewOf(terminal: Terminal, flags: PreviewFlags, siteZone?: string) {
  const named = flags.timezone ?? siteZone;
  const warning = named === undefined && hostZoneWarning();
  if (warning) terminal.note(warning);
  const timezone = checkZone(named ?? hostZone());
  const from = flags.from === undefined ? new Date() : parseMoment(flags.from, timezone, '--from');
  return { timezone, from, count: flags.count };
}

export function next({ terminal }: CommandContext, text: string, flags: PreviewFlags): void {
  const schedule = parseScheduleText(text);
  const preview = previewOf(terminal, flags);
  const { text: words, timezone, next: slots, notes } = previewSchedule(schedule, preview);
  const lines = slots.map((slot) => {
    const weekday = wallDate(slot, timezone).toUTCString().slice(0, 3);
    // The offset tells the two passes of a repeated hour apart.
    return `  ${weekday} ${timestamp(slot, timezone)} ${utcOffset(slot, timezone)}`;
  });
  if (slots.length < preview.count) lines.push('  No further slot.');
  const namesZone = String(schedule).startsWith('CRON_TZ=') || words.includes(`(${timezone})`);
  const heading = namesZone ? words : `${words}, in ${timezone}`;
  terminal.answer(slots, [oneLine(heading), ...lines]);
  for (const note of notes) terminal.note(`Note: ${note}`);
}

export async function check(
  context: CommandContext,
  file: string | undefined,
  flags: PreviewFlags & { handlers: boolean },
): Promise<void> {
  const path = file === undefined ? undefined : resolvePath(file);
  const found = findSite(context.siteFlags);
  const needsConfig = found?.config && (flags.handlers || path === undefined);
  const options: Options = needsConfig ? (await context.loadCron(found)).options : {};
  const siteRoot = options.root ?? found?.folder ?? context.siteFlags.root ?? process.cwd();
  const belongsToSite =
    path === undefined || ((found || context.siteFlags.root) && isInside(siteRoot, path));
  const stateDir = options.stateDir ?? context.siteFlags.stateDir;
  const asksStore = found && belongsToSite && !flags.timezone && !options.timezone;
  const recordedZone = () =>
    options.store
      ? options.store.storedZone?.().catch(({ message }: Error) => {
          context.terminal.note(`The site's zone could not be read from its store: ${message}`);
          return undefined;
        })
      : storedZone(stateDirOf(siteRoot, stateDir));
  const siteZone = asksStore ? await recordedZone() : options.timezone;
  const preview = previewOf(context.terminal, flags, siteZone);
  const checked = await checkDefinitions(path ?? options, {
    ...preview,
    root: belongsToSite ? siteRoot : undefined,
    handlers: options.handlers,
    options: needsConfig && belongsToSite ? (options.options ?? []) : undefined,
    findCode: flags.handlers,
  });
  const { jobs } = checked;
  const problems = checked.problems.map(context.withHandlerHint);
  if (path === undefined && !found && jobs.length + problems.length === 0) {
    throw new Error(`${siteRoot} defines no jobs. Name a file, or run "visitcron init".`);
  }
  if (problems.some(({ level }) => level === 'error')) context.terminal.exitCode = 1;
  const jobsInJson = jobs.map(({ schedule: _, ...job }) => job);
  const lines = [...checkedLines(jobs, preview.timezone), '', ...problemTable(problems)];
  context.terminal.answer({ jobs: jobsInJson, problems: problems.map(inJson) }, lines);
}

function inJson({ level, file, line, message }: Problem) {
  return { level, file: file ?? null, line: line ?? null, message };
}

function checkedLines(jobs: CheckedJob[], timezone: string): string[] {
  const times = (slots: Date[]) => slots.map((slot) => timestamp(slot, timezone)).join(', ');
  const rows = jobs.map(({ id, enabled, catchUp, schedule, description, next, notes }) => ({
    cells: [id, enabled ? 'enabled' : 'disabled', catchUp, describeSchedule(schedule)],
    notes: [description, `Next: ${times(next) || 'none'}`, ...notes.map((n) => `Note: ${n}`)],
  }));
  const lines = table(['JOB', 'STATE', 'CATCH-UP', 'SCHEDULE'], rows, 'No jobs.');
  const summary = `${counted(jobs.length, 'job')}, with times in ${timezone}.`;
  return jobs.length > 0 ? [...lines, '', summary] : lines;
}
