import { DAY, HOUR, MINUTE, wallDate } from '../../format.js';
import type { JobInfo } from '../../index.js';
import { filterOf, here, type PageContext } from '../context.js';
import { tab, tabs } from '../ui/elements.js';
import { type Content, type Html, html } from '../ui/html.js';
import { LEGEND } from './timeline-marks.js';
import { percentOf, type Span, timelineRow } from './timeline-row.js';

/** How far back each range looks. It looks a third as far ahead. */
const RANGES = {
  '3h': { label: '3 hours', past: 3 * HOUR, tick: HOUR },
  '24h': { label: '24 hours', past: DAY, tick: 6 * HOUR },
  '7d': { label: '7 days', past: 7 * DAY, tick: DAY },
};

/** Where the present is, in percent of the picture's width. */
const NOW = 75;

/** A label at `x` percent of the picture's width. */
type Tick = { x: string; label: string };

/** Past and coming runs, in a row for each job. */
export async function timeline(context: PageContext, jobs: JobInfo[]): Promise<Html> {
  const { status } = context;
  const chosen = filterOf(context, 'range', RANGES) ?? '24h';
  const { past, tick } = RANGES[chosen];
  const span = { from: status.now.getTime() - past, length: (past * 100) / NOW };
  const ticks = ticksOf(status.timezone, span, tick);
  const lines = ticks.map(({ x }) => html`<line class="grid" x1="${x}" x2="${x}" y2="100%"/>`);
  const grid = html`<rect class="future" x="${NOW}%" width="${100 - NOW}%" height="100%"/>
    ${lines}
    <line class="now" x1="${NOW}%" x2="${NOW}%" y2="100%"/>`;
  const rows = await Promise.all(jobs.map((job) => timelineRow(context, job, span, grid)));
  const ranges = Object.entries(RANGES).map(([range, { label }]) =>
    tab(label, here(context, { range }), range === chosen),
  );
  return html`<section class="card timeline">
    <div class="heading"><h2>Timeline</h2>${tabs('Range', ranges)}</div>
    <div class="row axis" aria-hidden="true">
      <span></span>
      <svg>${ticks.map(tickLabel)}<text class="now" x="${NOW}%" y="14">now</text></svg>
    </div>
    ${rows}
    ${LEGEND}
  </section>`;
}

/** A label that would touch "now" is left out. One that is `near` it is hidden on a phone. */
function tickLabel({ x, label }: Tick): Content {
  const distance = Math.abs(Number.parseFloat(x) - NOW);
  return (
    distance > 5 && html`<text class="${distance < 11 && 'near'}" x="${x}" y="14">${label}</text>`
  );
}

/** Round wall times. Each is found afresh, since the clocks may change between two. */
function ticksOf(zone: string, span: Span, tick: number): Tick[] {
  const ticks: Tick[] = [];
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
