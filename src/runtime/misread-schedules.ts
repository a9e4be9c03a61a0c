import type { Engine } from '../engine/engine.js';
import type { Problem } from '../model/problem.js';
import { describeSchedule } from '../schedule/describe.js';
import { foreignError } from '../schedule/dialects/foreign.js';

/**
 * Reports a schedule from `schedule()` or `edit` that was stored before its form came to be refused.
 * The job goes on as it did, since only its owner knows what was meant. One in a definition is
 * refused as that is loaded.
 */
export function misreadSchedules({ jobs, options }: Engine): Problem[] {
  const problems: Problem[] = [];
  for (const { id, record, local, enabled, settings } of jobs.all()) {
    if (!record || record.setup.removed || !enabled) continue;
    const isStored =
      record.setup.made || ((local || options.guest) && record.setup.override?.settings.schedule);
    const error = isStored && foreignError(settings.schedule);
    if (!error) continue;
    const reading = describeSchedule(settings.schedule);
    const message = `Job "${id}" runs as "${reading}" until you edit its schedule. ${error.message}`;
    problems.push({ level: 'error', kind: 'definition', jobId: id, message });
  }
  return problems;
}
