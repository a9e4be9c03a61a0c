import { stripVTControlCharacters } from 'node:util';
import { isRetried, TRIGGERS } from '../../format.js';
import type { Run } from '../../index.js';
import type { PageContext } from '../context.js';
import { errorOf, isAttempt, isLate, keyOf, wasDropped } from '../run-facts.js';
import { clip, small } from '../ui/elements.js';
import type { Content, Html } from '../ui/html.js';
import { table } from '../ui/table.js';
import { timeCell, timeTag } from '../ui/times.js';
import { progressSummary } from './progress.js';
import { durationOf, latenessOf, runName, statusBadge, whySuspended } from './run.js';

/** The error's first line, or else the output's. Of a running attempt, the line written last. */
function excerptOf(run: Run): Content {
  const error = errorOf(run);
  const lines = stripVTControlCharacters(error ?? run.output)
    .trim()
    .split('\n');
  const line = lines.at(run.status === 'running' ? -1 : 0);
  return small(line && clip(line, 120), error && !wasDropped(run) ? 'error' : undefined);
}

function cellsOf(context: PageContext, run: Run): Content[] {
  const showsSlot = run.caughtUp || isLate(run) || !isAttempt(run);
  return [
    [runName(run), excerptOf(run), progressSummary(run)],
    [
      statusBadge(run),
      whySuspended(context, run),
      small(run.attempt > 1 && `Attempt ${run.attempt}`),
      small(isRetried(run) && 'A retry follows'),
    ],
    timeCell(run.startedAt, context.status),
    isAttempt(run) ? durationOf(context, run) : 'No attempt',
    [
      isAttempt(run) && latenessOf(run),
      showsSlot && small(['For ', timeTag(run.scheduledAt, context.status)]),
    ],
    `By ${TRIGGERS[run.trigger]}`,
  ];
}

export function runTable(context: PageContext, runs: Run[]): Html {
  const rows = runs.map((run) => ({ key: keyOf(run), cells: cellsOf(context, run) }));
  return table('Runs', ['Run', 'Status', 'When', 'Duration', 'Lateness', 'Trigger'], rows);
}
