/** Narrow screens. It asks for the body's width, so that larger text counts as less room. */
export const NARROW = `
@container (max-width: 58rem) {
  .tiles { grid-template-columns: 1fr 1fr; gap: .6rem }
  .columns { grid-template-columns: 1fr }
  thead { display: none }
  table, tbody { display: block }
  tbody tr { display: grid; grid-template-columns: 1fr 1fr; gap: .5rem 1rem; padding: .85rem 1rem }
  tbody tr:first-child { border: 0 }
  tbody tr > :nth-child(n) { padding: 0; min-width: 0 }
  tbody th, table[aria-label=Jobs] .wide { grid-column: 1/-1; width: auto }
  td time { white-space: normal }
  table[aria-label=Jobs] [data-label=Schedule], [data-label=Progress] { grid-column: 1/-1 }
  [data-label=Progress] { order: 1 }
  table[aria-label=Runs] tbody tr { grid-template-columns: 1fr 1fr 1fr }
  table[aria-label=Runs] [data-label=When] { grid-column: span 2 }
  td[data-label]::before {
    content: attr(data-label);
    display: block;
    color: var(--dim);
    font-size: .75rem;
  }
  table[aria-label="By handler"] tbody tr {
    grid-template-columns: repeat(auto-fit, minmax(3.5rem, 1fr));
    gap: .15rem .5rem;
  }
  table[aria-label="By handler"] tbody tr > * { padding: 0 }
  table[aria-label=Tasks] .wide { width: auto }
  [data-label=Limit] { grid-column: 1/-1 }
  [data-label=Limit]:has(.none) { display: none }
  .buttons { justify-content: start }
  .lock, td .confirm, main > .heading .confirm { text-align: left }
  tbody :is(button, .button) { padding: .5rem .85rem }
}
@container (max-width: 40rem) {
  .bar, main, footer { padding-inline: .75rem }
  .brand { padding-top: .7rem }
  .bar nav { width: 100% }
  .bar nav a { flex: 1 1 auto; text-align: center; padding-inline: .3rem }
  .card:not(.flush) { padding-inline: .9rem }
  .tiles strong { font-size: 1.1rem }
  input, select, textarea { font-size: 1rem }
  .row, .problems li { grid-template-columns: minmax(0, 1fr) }
  .row > svg { height: 26px; min-height: 0 }
  .axis text { font-size: 11px }
  .axis .near { display: none }
  .row .ok { transform: scale(.6, .9) }
  .row .coming { transform: scale(.65); fill: var(--edge); stroke: none }
  .row > div { padding-top: .6rem }
  .facts > div { grid-template-columns: 7rem 1fr }
  .facts > div:has(.steps) { display: block }
  .filters > input, .filters .field { flex: 1 1 40% }
  .tabs a { padding-inline: .25rem }
  main > .heading > .tabs { width: 100% }
  main > .heading > .tabs a { flex: 1 1 auto; text-align: center }
  .tabs b { display: block }
}
@container (max-width: 17rem) {
  .bar, main, footer { padding-inline: .4rem }
  .card:not(.flush), .notice, tbody tr { padding-inline: .5rem }
  .notice { flex-wrap: wrap }
  .tiles, .facts > div, table[aria-label] tbody tr { grid-template-columns: minmax(0, 1fr) }
  .facts > div { gap: 0 }
  table[aria-label] tbody tr > :nth-child(n) { grid-column: auto }
  button, .button, .badge, .problems a { white-space: normal }
  #preview time { min-width: 0 }
  .filters > input, .filters .field { flex-basis: 100% }
  .bar nav a { flex-basis: 45%; padding-block: .4rem }
}
`;
