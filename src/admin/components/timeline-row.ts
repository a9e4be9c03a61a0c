// One job's marks on the timeline.

import { counted, RUN_STATUSES, roughDuration, shortTime } from '../../format.js';
import type { JobInfo, Run } from '../../index.js';
import { FAILURES } from '../../tools.js';
import type { PageContext } from '../context.js';
import { isAttempt, isLate } from '../run-facts.js';
import { small } from '../ui/elements.js';
import { type Html, html, link } from '../ui/html.js';
import { runLink } from './run.js';
import { MARKS, markOf, rankOf, shape } from './timeline-marks.js';

/** Runs that fall into one column share a mark, so the picture's size does not grow with them. */
const COLUMNS = 96;
/** History is sure to keep no more of a job's failures than this, and of its other runs. */
const KEPT = { failures: 1500, others: 500 };
const OTHERS = (Object.keys(RUN_STATUSES) as Run['status'][]).filter(
  (status) => !FAILURES.includes(status),
);

/** The stretch of time that the picture covers, in milliseconds. */
export type Span = { from: number; length: number };

export const percentOf = ({ from, length }: Span, at: Date | number) =>
  `${Math.max(0, ((Number(at) - from) / length) * 100).toFixed(2)}%`;

/** The run that is shown for a column, and how many in the column have its mark. */
type Column = { run: Run; alike: number; since: number; until: number };

function columnsOf(runs: Run[], width: number): Column[] {
  const columns = new Map<number, Column>();
  for (const run of runs) {
    const since = Math.floor(run.startedAt.getTime() / width) * width;
    const column = columns.get(since);
    const lead = column ? rankOf(run) - rankOf(column.run) : 1;
    if (lead > 0) columns.set(since, { run, alike: 1, since, until: since + width - 1 });
    if (!column || lead !== 0) continue;
    column.alike++;
    if (run.lateness > column.run.lateness) column.run = run;
  }
  return [...columns.values()].sort((a, b) => rankOf(a.run) - rankOf(b.run));
}

function drawColumn(
  { status }: PageContext,
  span: Span,
  { run, alike, since, until }: Column,
): Html {
  const name = markOf(run);
  const x = percentOf(span, run.startedAt);
  const due = percentOf(span, run.startedAt.getTime() - run.lateness);
  const title = [
    `${RUN_STATUSES[run.status]}, ${shortTime(run.startedAt, status)}`,
    isLate(run) && `, ${roughDuration(run.lateness)} late`,
    alike > 1 && ` (one of ${alike} such runs)`,
  ];
  const all = { job: run.jobId, status: name === 'failed' ? name : null, since, until };
  return html`${isLate(run) && html`<line class="wait" x1="${due}" x2="${x}" y1="50%" y2="50%"/>`}
    <a href="${alike > 1 ? link('history', all) : runLink(run)}" tabindex="-1">
      <title>${title}</title>
      <svg x="${x}" y="50%">${shape(name)}</svg>
    </a>`;
}

function tallyOf(failures: Run[], others: Run[]): string {
  const isCut = failures.length >= KEPT.failures || others.length >= KEPT.others;
  const total = counted([...failures, ...others].filter(isAttempt).length, 'run');
  const parts = [
    isCut ? `At least ${total}` : total,
    failures.length > 0 &&
      `${failures.length >= KEPT.failures ? 'at least ' : ''}${counted(failures.length)} failed`,
    ...(['late', 'caught'] as const).map((name) => {
      const count = others.filter((run) => markOf(run) === name).length;
      return count > 0 && `${counted(count)} ${MARKS[name][0].toLowerCase()}`;
    }),
  ];
  return parts.filter(Boolean).join(', ');
}

export async function timelineRow(context: PageContext, job: JobInfo, span: Span, grid: Html) {
  const { cron, status } = context;
  const width = span.length / COLUMNS;
  const runsOf = (statuses: readonly Run['status'][], limit: number) =>
    job.lastRun || job.running
      ? cron.runs({ jobId: job.id, status: statuses, since: new Date(span.from), limit })
      : [];
  // Failures are asked for apart, or a frequent job's successes would crowd them out. A store trims
  // only now and then, and may hold twice what it must.
  const [failures, others, slots] = await Promise.all([
    runsOf(FAILURES, 2 * KEPT.failures),
    runsOf(OTHERS, KEPT.others),
    job.enabled ? cron.upcoming(job.id, { count: COLUMNS / 4 + 1, apart: width }) : [],
  ]);
  const marks = columnsOf([...failures, ...others], width).map((one) =>
    drawColumn(context, span, one),
  );
  const coming = slots
    .filter((at) => at.getTime() <= span.from + span.length)
    .map((at) => html`<svg x="${percentOf(span, at)}" y="50%">${shape('coming')}</svg>`);
  const cutAt = others[KEPT.others - 1]?.startedAt;
  const unkept =
    cutAt && html`<line class="unkept" x2="${percentOf(span, cutAt)}" y1="50%" y2="50%"/>`;
  // A screen reader gets the tally and not the picture, whose links the history has too.
  return html`<div class="row" data-key="${job.id}">
    <div>
      <a href="${link('job', { id: job.id })}">${job.id}</a>
      <small>${!job.enabled && 'Disabled. '}${tallyOf(failures, others)}</small>
      ${cutAt && small(`Before ${shortTime(cutAt, status)}, only failures`)}
    </div>
    <svg aria-hidden="true">${grid}${unkept}${coming}${marks}</svg>
  </div>`;
}
