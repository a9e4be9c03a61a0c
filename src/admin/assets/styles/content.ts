/** Cards, badges, lists and tables. */
export const CONTENT = `
.heading {
  display: flex;
  flex-wrap: wrap;
  justify-content: space-between;
  align-items: center;
  gap: .5rem 1rem;
}
.card {
  background: var(--card);
  border: 1px solid var(--line);
  border-radius: 12px;
  padding: 1rem 1.15rem;
  min-width: 0;
}
.flush { padding: 0 }
.card > h2, .card > .heading { margin-bottom: .5rem }
.columns .heading { min-height: 2rem }
.columns { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
.empty { text-align: center; padding: 3rem 1.5rem }
.empty p { color: var(--dim); max-width: 34rem; margin: auto }
.tiles { display: grid; grid-template-columns: repeat(4, 1fr); gap: 1rem }
.tiles dt { color: var(--dim); font-size: .85rem }
.tiles strong { font-size: 1.3rem }
.tiles a { color: inherit }
.tiles strong a { text-decoration: none }
.tiles a:hover { text-decoration: underline }
.tiles .good strong { color: var(--good) }
.tiles .bad strong { color: var(--bad) }
.badge {
  display: inline-block;
  padding: .05rem .55rem;
  border-radius: 1rem;
  font-size: .8rem;
  font-weight: 600;
  white-space: nowrap;
  background: var(--soft);
  color: var(--dim);
}
:is(.badge, .notice).good { background: var(--good-bg); color: var(--good) }
:is(.badge, .notice).bad { background: var(--bad-bg); color: var(--bad) }
:is(.badge, .notice).warn { background: var(--warn-bg); color: var(--warn) }
:is(.badge, .notice).info { background: var(--info-bg); color: var(--info) }
.notice {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 1rem;
  padding: .7rem 1.15rem;
  border: 1px solid;
  border-radius: 12px;
}
.notice a { color: inherit; flex: none }
.problems li {
  display: grid;
  grid-template-columns: 6.5rem 1fr;
  gap: .15rem .5rem;
  padding: .3rem 0;
}
.problems a { white-space: nowrap }
.problems p > span { margin-right: .4rem }
.facts > div {
  display: grid;
  grid-template-columns: 11rem 1fr;
  gap: .75rem;
  padding: .4rem 0;
  border-top: 1px solid var(--line);
}
.facts dt { color: var(--dim) }
.override { color: var(--warn); font-size: .85rem }
.none { color: var(--dim) }
.reveal { margin-top: .75rem }
table { width: 100%; border-collapse: collapse }
th, td { padding: .65rem .75rem; text-align: left; vertical-align: top }
td { overflow-wrap: break-word }
tr > :first-child { padding-left: 1.15rem }
tr > :last-child { padding-right: 1.15rem }
thead th { color: var(--dim); font-size: .8rem; white-space: nowrap }
tbody tr { border-top: 1px solid var(--line) }
tbody th { font-weight: 600; width: 30% }
tbody th a, .row a, .quiet { text-decoration: none }
tbody th a:hover, .row a:hover { text-decoration: underline }
td time { white-space: nowrap }
progress { display: block; width: 100%; max-width: 12rem; accent-color: var(--info) }
.progress { margin-top: .15rem }
.steps { list-style: none }
.steps li { display: flex; flex-wrap: wrap; gap: 0 .25rem; padding: .1rem 0 }
.steps li > span { min-width: 5.25rem }
`;
