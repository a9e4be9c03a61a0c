import { dirname } from 'node:path';
import { loadDefinitions } from '../definitions/load.js';
import { projectOptions } from '../definitions/project-options.js';
import { resolvePath } from '../model/home.js';
import type { CatchUp, Descriptions } from '../model/job.js';
import type { Problem } from '../model/problem.js';
import { checkRecord } from '../model/record.js';
import { isSwitchedOff } from '../model/wcf-options.js';
import type { Options } from '../options.js';
import { notesOn } from '../schedule/dialects/notes.js';
import { hostZone } from '../schedule/host-zone.js';
import type { ScheduleSpec } from '../schedule/types.js';
import { checkZone } from '../schedule/zone.js';
import { siteKey } from '../store/file/location.js';
import { nextSlots, type Preview } from './preview.js';

export interface CheckedJob {
  id: string;
  /** The classpath or classname as written. */
  handler: string | null;
  description: string;
  schedule: ScheduleSpec;
  catchUp: CatchUp;
  canBeEdited: boolean;
  canBeDisabled: boolean;
  enabled: boolean;
  next: Date[];
  /** As in a schedule's preview. */
  notes: string[];
}

/** The text that names no language, or else the English one, or else the first. */
export function descriptionOf(descriptions: Descriptions): string {
  return descriptions[''] ?? descriptions.en ?? Object.values(descriptions)[0] ?? '';
}

/** Reads a definition file, a folder of them, or all that a cron's options name. It touches no state. */
export async function checkDefinitions(
  what: string | Pick<Options, 'definitions' | 'packages' | 'jobs'>,
  how: Preview & Pick<Options, 'root' | 'handlers' | 'options'> & { findCode?: boolean } = {},
): Promise<{ jobs: CheckedJob[]; problems: Problem[] }> {
  checkRecord(how, 'checkDefinitions takes its options as an object');
  const { from = new Date(), count, handlers, findCode } = how;
  const timezone = checkZone(how.timezone ?? hostZone());
  const isPath = typeof what === 'string';
  if (!isPath) checkRecord(what, 'checkDefinitions takes a path or an object of options');
  const { root, ...named } = projectOptions({
    ...(isPath ? { definitions: resolvePath(what) } : what),
    root: resolvePath(how.root ?? (isPath ? dirname(resolvePath(what)) : '.')),
  });
  const context = { root, handlers, findCode, timezone, seed: siteKey(root), now: from.getTime() };
  const { jobs, problems } = await loadDefinitions({ ...named, ...context });
  return {
    jobs: jobs.map(({ id, handler, settings, canBeEdited, canBeDisabled, enabled, options }) => ({
      id,
      handler,
      description: descriptionOf(settings.descriptions),
      schedule: settings.schedule,
      catchUp: settings.catchUp,
      canBeEdited,
      canBeDisabled,
      enabled: enabled && !(how.options && isSwitchedOff(options, how.options)),
      next: nextSlots(settings.schedule, { timezone: settings.timezone ?? timezone, from, count }),
      notes: notesOn(settings.schedule),
    })),
    problems,
  };
}
