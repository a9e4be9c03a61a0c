import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { Options } from '../../index.js';
import {
  type CheckedJob,
  checkDefinitions,
  checkZone,
  describeSchedule,
  hostZone,
  nextSlots,
  parseMoment,
  parseScheduleText,
} from '../../tools.js';
import { findSite } from '../locate.js';
import type { Call } from '../program.js';
import { clockIn, explained, problemLines } from '../rows.js';
import { handlerHintFor, loadCron } from '../site.js';
import { table } from '../table.js';
import { counted, oneLine } from '../text.js';

interface PreviewFlags {
  timezone?: string;
  from?: string;
  count: number;
}

function previewOf({ timezone: named, from, count }: PreviewFlags, siteZone?: string) {
  const timezone = checkZone(named ?? siteZone ?? hostZone());
  return {
    timezone,
    count,
    from: from === undefined ? new Date() : parseMoment(from, timezone, '--from'),
  };
}

export function next({ terminal }: Call, text: string, flags: PreviewFlags): void {
  const schedule = parseScheduleText(text);
  const preview = previewOf(flags);
  const slots = nextSlots(schedule, preview);
  terminal.answer(slots, () => {
    const timeZone = preview.timezone;
    const clock = clockIn(timeZone);
    // The offset tells the two passes of a repeated hour apart.
    const extras = new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'short',
      timeZoneName: 'longOffset',
    });
    const lines = slots.map((slot) => {
      const parts = extras.formatToParts(slot);
      return `  ${parts[0]?.value} ${clock(slot)} ${parts.at(-1)?.value}`;
    });
    const end = slots.length < preview.count ? ['  No further slot.'] : [];
    return [oneLine(`${describeSchedule(schedule)}, in ${timeZone}`), ...lines, ...end];
  });
}

export async function check(
  call: Call,
  file: string | undefined,
  flags: PreviewFlags & { handlers: boolean },
): Promise<void> {
  const path = file === undefined ? undefined : resolve(file);
  const found = findSite(call.place);
  const needsConfig = found?.config && (flags.handlers || path === undefined);
  const options: Options = needsConfig ? (await loadCron(call, found)).options : {};
  const siteRoot = options.root ?? found?.folder ?? call.place.root ?? process.cwd();
  const isSites = path === undefined || ((found || call.place.root) && isWithin(siteRoot, path));
  const preview = previewOf(flags, options.timezone);
  const checked = await checkDefinitions(path ?? options, {
    ...preview,
    root: isSites ? siteRoot : undefined,
    handlers: options.handlers,
    findCode: flags.handlers,
  });
  const { jobs } = checked;
  const problems = explained(checked.problems, handlerHintFor(found));
  if (path === undefined && !found && jobs.length + problems.length === 0) {
    throw new Error(`${siteRoot} defines no jobs. Name a file, or run "visitcron init".`);
  }
  if (problems.some(({ level }) => level === 'error')) call.terminal.exitCode = 1;
  const value = {
    jobs: jobs.map(({ schedule: _, ...job }) => job),
    problems: problems.map(({ level, file = null, line = null, message }) => ({
      level,
      file,
      line,
      message,
    })),
  };
  call.terminal.answer(value, () => [
    ...checkedLines(jobs, preview.timezone),
    '',
    ...problemLines(problems),
  ]);
}

function checkedLines(jobs: CheckedJob[], timezone: string): string[] {
  if (jobs.length === 0) return ['No jobs.'];
  const clock = clockIn(timezone);
  const rows = jobs.map((job) => ({
    cells: [
      job.id,
      job.enabled ? 'enabled' : 'disabled',
      job.catchUp,
      describeSchedule(job.schedule),
    ],
    notes: [job.description, `Next: ${job.next.map(clock).join(', ') || 'none'}`],
  }));
  const summary = `${counted(jobs.length, 'job')}, with times in ${timezone}.`;
  return [...table(['JOB', 'STATE', 'CATCH-UP', 'SCHEDULE'], rows), '', summary];
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}
