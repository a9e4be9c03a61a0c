import {
  counted,
  DAY,
  HOUR,
  MINUTE,
  RUN_STATUSES,
  roughDuration,
  shortTime,
  wallDate,
} from '../format.js';
import type { JobInfo, Run } from '../index.js';
import { tab, tabs } from './components.js';
import { filterOf, here, type PageContext } from './context.js';
import { type Html, html, link } from './html.js';
import { isLate, runLink, STATUS_TONES } from './runs.js';

/** How far back each range looks. It looks a third as far ahead. */
const RANGES = {
  '3h': { label: '3 hours', past: 3 * HOUR, tick: HOUR },
  '24h': { label: '24 hours', past: DAY, tick: 6 * HOUR },
  '7d': { label: '7 days', past: 7 * DAY, tick: DAY },
};
/** Runs that fall into one column share a mark, so the picture's size does not grow with them. */
const COLUMNS = 96;
const MOST_RUNS = 500;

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
type Span = { from: number; length: number };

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
const percentOf = ({ from, length }: Span, at: Date | number) =>
  `${Math.max(0, ((Number(at) - from) / length) * 100).toFixed(2)}%`;

/** Past and coming runs, in a row for each job. */
export async function timeline(context: PageContext, jobs: JobInfo[]): Promise<Html> {
  const { status } = context;
  const chosen = filterOf(context, 'range', RANGES) ?? '24h';
  const { past, tick } = RANGES[chosen];
  const span = { from: status.now.getTime() - past, length: (past * 4) / 3 };
  const ticks = ticksOf(status.timezone, span, tick);
  const lines = ticks.map(({ x }) => html`<line class="grid" x1="${x}" x2="${x}" y2="100%"/>`);
  const grid = html`<rect class="future" x="75%" width="25%" height="100%"/>${lines}<line class="now" x1="75%" x2="75%" y2="100%"/>`;
  const rows = await Promise.all(jobs.map((job) => row(context, job, span, grid)));
  const ranges = Object.entries(RANGES).map(([range, { label }]) =>
    tab(label, here(context, { range }), range === chosen),
  );
  return html`<section class="card timeline"><div class="heading"><h2>Timeline</h2>${tabs('Range', ranges)}</div>
<div class="row axis" aria-hidden="true"><span></span><svg>${ticks.map(({ x, label }) => Math.abs(Number.parseFloat(x) - 75) > 5 && html`<text class="${Math.abs(Number.parseFloat(x) - 75) < 11 ? 'near' : ''}" x="${x}" y="14">${label}</text>`)}<text class="now" x="75%" y="14">now</text></svg></div>
${rows}
<ul class="legend">${KINDS.toReversed().map((kind) => html`<li><svg viewBox="-9 -9 18 18" aria-hidden="true">${shape(kind)}</svg>${MARKS[kind][0]}</li>`)}</ul></section>`;
}

/** Round wall times. Each is found afresh, since the clocks may change between two. */
function ticksOf(zone: string, span: Span, tick: number) {
  const ticks: { x: string; label: string }[] = [];
  const wallOf = (at: number) => wallDate(at, zone).getTime();
  const margin = span.length / 30;
  let at = Math.ceil((span.from + margin) / MINUTE) * MINUTE;
  for (let wall = Math.ceil(wallOf(at) / tick) * tick; ; wall += tick) {
    at += wall - wallOf(at);
    if (at > span.from + span.length - margin) return ticks;
    if (wallOf(at) !== wall) continue;
    const text = new Date(wall).toUTCString();
    const label = wall % DAY ? text.slice(17, 22) : text.slice(0, 3);
    ticks.push({ x: percentOf(span, at), label });
  }
}

async function row({ cron, status }: PageContext, job: JobInfo, span: Span, grid: Html) {
  const width = span.length / COLUMNS;
  const [history, slots] = await Promise.all([
    job.lastRun || job.running ? cron.runs({ jobId: job.id, limit: MOST_RUNS }) : [],
    job.enabled ? cron.upcoming(job.id, { count: COLUMNS / 4 + 1, apart: width }) : [],
  ]);
  const runs = history.filter(({ startedAt }) => startedAt.getTime() >= span.from);
  const columns = new Map<number, { run: Run; runs: number }>();
  for (const run of runs) {
    const index = Math.floor(run.startedAt.getTime() / width);
    const column = columns.get(index) ?? { run, runs: 0 };
    if ((rank(run) - rank(column.run) || run.lateness - column.run.lateness) > 0) column.run = run;
    column.runs++;
    columns.set(index, column);
  }
  const marks = [...columns.values()]
    .sort((a, b) => rank(a.run) - rank(b.run))
    .map(({ run, runs }) => {
      const kind = kindOf(run);
      const x = percentOf(span, run.startedAt);
      const due = percentOf(span, run.startedAt.getTime() - run.lateness);
      const title = `${RUN_STATUSES[run.status]}, ${shortTime(run.startedAt, status)}${isLate(run) ? `, ${roughDuration(run.lateness)} late` : ''}${runs > 1 ? ` (one of ${runs} runs)` : ''}`;
      return html`${isLate(run) && html`<line class="wait" x1="${due}" x2="${x}" y1="50%" y2="50%"/>`}<a href="${runLink(run)}" tabindex="-1"><title>${title}</title><svg x="${x}" y="50%">${shape(kind)}</svg></a>`;
    });
  const coming = slots
    .filter((at) => at.getTime() <= span.from + span.length)
    .map((at) => html`<svg x="${percentOf(span, at)}" y="50%">${shape('coming')}</svg>`);
  const tally = (['failed', 'late', 'caught'] as const).map((kind) => {
    const number = runs.filter((run) => kindOf(run) === kind).length;
    return number > 0 && `, ${number} ${MARKS[kind][0].toLowerCase()}`;
  });
  const total = runs.length === MOST_RUNS ? `Last ${MOST_RUNS} runs` : counted(runs.length, 'run');
  // The words say what the picture does, and the history has its links for the keyboard.
  return html`<div class="row"><div><a href="${link('job', { id: job.id })}">${job.id}</a><small>${!job.enabled && 'Disabled, '}${total}${tally}</small></div><svg aria-hidden="true">${grid}${coming}${marks}</svg></div>`;
}
