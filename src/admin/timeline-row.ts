// One job's marks on the timeline.
import { counted, RUN_STATUSES, roughDuration, shortTime } from '../format.js';
import type { JobInfo, Run } from '../index.js';
import { FAILURES } from '../tools.js';
import type { PageContext } from './context.js';
import { type Html, html, link } from './html.js';
import { isAttempt, isLate, runLink, STATUS_TONES } from './runs.js';

/** Runs that fall into one column share a mark, so the picture's size does not grow with them. */
const COLUMNS = 96;
/** History is sure to keep no more of a job's failures than this, and of its other runs. */
const KEPT = { failures: 1500, others: 500 };
const OTHERS = (Object.keys(RUN_STATUSES) as Run['status'][]).filter(
  (status) => !FAILURES.includes(status),
);

/** Each mark's label and SVG path. Of two in one column, the later in this list is shown. */
const MARKS = {
  coming: ['Coming', 'M0-3a3 3 0 1 0 .01 0z'],
  suspended: ['Suspended', 'M-5-6h3.5v12h-3.5zM1.5-6h3.5v12h-3.5z'],
  ok: ['On time', 'M-1.5-6h3v12h-3z'],
  dropped: ['Skipped or cancelled', 'M-4-1.5h8v3h-8z'],
  late: ['Late', 'M0-7l7 12h-14z'],
  caught: ['Caught up', 'M0-7l7 7-7 7-7-7z'],
  running: ['Running', 'M-5-7l12 7-12 7z'],
  failed: ['Failed', 'M-4.5-8L0-3.5 4.5-8 8-4.5 3.5 0 8 4.5 4.5 8 0 3.5-4.5 8-8 4.5-3.5 0-8-4.5z'],
} as const;
type Kind = keyof typeof MARKS;
const KINDS = Object.keys(MARKS) as Kind[];

/** The stretch of time that the picture covers, in milliseconds. */
export type Span = { from: number; length: number };

function kindOf(run: Run): Kind {
  const tone = STATUS_TONES[run.status];
  if (tone === 'bad') return 'failed';
  if (tone === 'plain') return 'dropped';
  if (run.status === 'running') return 'running';
  if (run.status === 'suspended' && !isLate(run)) return 'suspended';
  return run.caughtUp ? 'caught' : isLate(run) ? 'late' : 'ok';
}

const rank = (run: Run) => KINDS.indexOf(kindOf(run));
const shape = (kind: Kind) => html`<path class="${kind}" d="${MARKS[kind][1]}"/>`;
export const percentOf = ({ from, length }: Span, at: Date | number) =>
  `${Math.max(0, ((Number(at) - from) / length) * 100).toFixed(2)}%`;

export const legend = html`<ul class="legend">${KINDS.toReversed().map((kind) => html`<li><svg viewBox="-9 -9 18 18" aria-hidden="true">${shape(kind)}</svg>${MARKS[kind][0]}</li>`)}</ul>`;

/** The run that is shown for a column, and how many of its kind the column has. */
type Column = { run: Run; alike: number; since: number; until: number };

function columnsOf(runs: Run[], width: number): Column[] {
  const columns = new Map<number, Column>();
  for (const run of runs) {
    const since = Math.floor(run.startedAt.getTime() / width) * width;
    const column = columns.get(since);
    const lead = column ? rank(run) - rank(column.run) : 1;
    if (lead > 0) columns.set(since, { run, alike: 1, since, until: since + width - 1 });
    if (!column || lead !== 0) continue;
    column.alike++;
    if (run.lateness > column.run.lateness) column.run = run;
  }
  return [...columns.values()].sort((a, b) => rank(a.run) - rank(b.run));
}

function mark({ status }: PageContext, span: Span, { run, alike, since, until }: Column): Html {
  const kind = kindOf(run);
  const x = percentOf(span, run.startedAt);
  const due = percentOf(span, run.startedAt.getTime() - run.lateness);
  const title = `${RUN_STATUSES[run.status]}, ${shortTime(run.startedAt, status)}${isLate(run) ? `, ${roughDuration(run.lateness)} late` : ''}${alike > 1 ? ` (one of ${alike} such runs)` : ''}`;
  const all = { job: run.jobId, status: kind === 'failed' ? kind : null, since, until };
  return html`${isLate(run) && html`<line class="wait" x1="${due}" x2="${x}" y1="50%" y2="50%"/>`}<a href="${alike > 1 ? link('history', all) : runLink(run)}" tabindex="-1"><title>${title}</title><svg x="${x}" y="50%">${shape(kind)}</svg></a>`;
}

function tallyOf(failures: Run[], others: Run[]): string {
  const isCut = failures.length >= KEPT.failures || others.length >= KEPT.others;
  const total = counted([...failures, ...others].filter(isAttempt).length, 'run');
  const parts = [
    isCut ? `At least ${total}` : total,
    failures.length > 0 &&
      `${failures.length >= KEPT.failures ? 'at least ' : ''}${counted(failures.length)} failed`,
    ...(['late', 'caught'] as const).map((kind) => {
      const count = others.filter((run) => kindOf(run) === kind).length;
      return count > 0 && `${counted(count)} ${MARKS[kind][0].toLowerCase()}`;
    }),
  ];
  return parts.filter(Boolean).join(', ');
}

export async function row(context: PageContext, job: JobInfo, span: Span, grid: Html) {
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
  const marks = columnsOf([...failures, ...others], width).map((one) => mark(context, span, one));
  const coming = slots
    .filter((at) => at.getTime() <= span.from + span.length)
    .map((at) => html`<svg x="${percentOf(span, at)}" y="50%">${shape('coming')}</svg>`);
  const cutAt = others[KEPT.others - 1]?.startedAt;
  const unkept =
    cutAt && html`<line class="unkept" x2="${percentOf(span, cutAt)}" y1="50%" y2="50%"/>`;
  const note = cutAt && html`<small>Before ${shortTime(cutAt, status)}, only failures</small>`;
  // The words say what the picture does, and the history has its links for the keyboard.
  return html`<div class="row" data-key="${job.id}"><div><a href="${link('job', { id: job.id })}">${job.id}</a><small>${!job.enabled && 'Disabled. '}${tallyOf(failures, others)}</small>${note}</div><svg aria-hidden="true">${grid}${unkept}${coming}${marks}</svg></div>`;
}
