/** Buttons, questions, tabs and filters. */
export const CONTROLS = `
.buttons { display: flex; flex-wrap: wrap; gap: .4rem; align-items: center; justify-content: end }
.lock { flex-basis: 100%; text-align: right }
table[aria-label=Jobs] .wide { width: 16.5rem }
button, .button {
  display: inline-block;
  padding: .45rem .9rem;
  border: 1px solid var(--line);
  border-radius: 8px;
  background: var(--card);
  color: var(--text);
  font: inherit;
  font-weight: 600;
  text-decoration: none;
  white-space: nowrap;
  cursor: pointer;
  box-shadow: 0 1px 1px #0001;
}
tbody :is(button, .button), .card .heading :is(button, .button) {
  padding: .25rem .6rem;
  font-size: .85rem;
}
button:hover, .button:hover { border-color: var(--edge) }
.primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent) }
.danger { color: var(--bad) }
button:disabled {
  opacity: .55;
  cursor: not-allowed;
  border: 1px dashed var(--edge);
  box-shadow: none;
}
.confirm { margin-top: .75rem }
.confirm :is(p, .field) { margin: .5rem 0 }
.remedies { justify-content: start; align-items: start; margin-top: .5rem }
.remedies .confirm { margin: 0 }
.remedies p { font-weight: 400 }
.buttons .confirm { margin: 0 }
.buttons:has(> .confirm[open]) { align-items: start }
.buttons:has(> .confirm[open]) > form { display: none }
.facts code { display: inline-block; padding-block: 0 }
.buttons .confirm p { max-width: 22rem; font-weight: 400 }
table[aria-label=Tasks] .wide { width: 14rem }
table[aria-label="By handler"] tbody tr > * { padding-block: .4rem }
#live {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 .75rem;
  min-height: 1.75rem;
  margin-block: -.5rem;
  color: var(--dim);
  font-size: .85rem;
}
#live button {
  padding: .15rem 0;
  border: 0;
  background: none;
  box-shadow: none;
  color: var(--accent);
  font-weight: 400;
  text-decoration: underline;
}
#live [hidden] { display: none }
td .confirm, main > .heading .confirm { text-align: right }
.pager { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center }
.pager span { margin-right: auto; color: var(--dim) }
.tabs { display: flex; flex-wrap: wrap; gap: .25rem }
.tabs a {
  padding: .35rem .75rem;
  border-radius: 8px;
  color: var(--dim);
  text-decoration: none;
  border: 1px solid transparent;
}
.tabs a:hover { color: var(--text) }
.tabs [aria-current] {
  background: var(--card);
  border-color: var(--edge);
  color: var(--text);
  font-weight: 600;
}
.card .tabs a { font-size: .85rem; padding: .25rem .6rem }
.filters { display: flex; flex-wrap: wrap; gap: .5rem; align-items: end }
.filters > input { flex: 0 1 20rem }
.filters .field { flex: 0 1 13rem; min-width: 0 }
.filters button { height: 2.5rem }
`;
