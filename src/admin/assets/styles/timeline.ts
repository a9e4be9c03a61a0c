/** The rows, axis and marks of the timeline. */
export const TIMELINE = `
.row {
  display: grid;
  grid-template-columns: 16rem minmax(0, 1fr);
  gap: 0 1rem;
  border-bottom: 1px solid var(--line);
}
.row > div { padding: .3rem 0 }
.row a { font-weight: 600 }
.row small { font-size: .8rem }
.timeline svg { overflow: visible }
.row > svg { width: 100%; height: 0; min-height: 100% }
.axis > svg { height: 22px }
.axis text { fill: var(--dim); font-size: 12px; text-anchor: middle }
.axis .now { fill: var(--accent); font-weight: 700 }
.grid { stroke: var(--line) }
line.now { stroke: var(--accent); stroke-width: 1.5 }
.future { fill: var(--soft) }
.unkept { stroke: var(--line); stroke-width: 6 }
.wait { stroke: var(--amber); stroke-width: 1.5; stroke-dasharray: 2 2 }
.timeline path { stroke: var(--card); stroke-width: 2; paint-order: stroke }
.timeline .ok { fill: var(--good); stroke: none; opacity: .7 }
.timeline .coming { fill: var(--soft); stroke: var(--edge) }
.dropped { fill: var(--dim) }
.late { fill: var(--amber) }
.caught, .suspended { fill: var(--info) }
.running { fill: var(--accent) }
.failed { fill: var(--bad) }
.legend {
  display: flex;
  flex-wrap: wrap;
  gap: .25rem 1.1rem;
  margin-top: .75rem;
  color: var(--dim);
  font-size: .85rem;
}
.legend li { display: flex; gap: .35rem; align-items: center }
.legend svg { width: 15px }
`;
