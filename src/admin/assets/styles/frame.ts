/** Text, the header and the main column. */
export const FRAME = `
* { box-sizing: border-box }
body {
  container-type: inline-size;
  min-height: 100vh;
  margin: 0;
  background: var(--page);
  color: var(--text);
  font: .9375rem/1.45 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
  overflow-wrap: anywhere;
}
h1, h2, h3, p, dl, dd, ul, ol { margin: 0; padding: 0 }
h1 { font-size: 1.5rem; letter-spacing: -.01em }
h2, .card > legend { font-size: 1.05rem; font-weight: 700 }
h3 { font-size: .95rem; margin: 1rem 0 .4rem }
a { color: var(--accent); text-underline-offset: .15em }
small { display: block; color: var(--dim); font-size: .85rem; font-weight: 400 }
code, pre, textarea { font: .85rem/1.5 ui-monospace, Menlo, Consolas, monospace }
code { background: var(--soft); padding: .1em .35em; border-radius: 4px }
pre {
  margin: 0;
  padding: .75rem;
  background: var(--soft);
  border-radius: 8px;
  white-space: pre-wrap;
}
time { font-variant-numeric: tabular-nums }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
:is(main, .notice):focus-visible { outline: 0 }
.error { color: var(--bad) }
.aside, footer { color: var(--dim); font-size: .85rem }
.card .aside { margin-top: .75rem }
.unseen, .skip:not(:focus) {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
  white-space: nowrap;
}
header { background: var(--card); border-bottom: 1px solid var(--line) }
.bar, main, footer { max-width: 74rem; margin: auto; padding: 0 1.25rem }
.bar { display: flex; flex-wrap: wrap; align-items: center; gap: 0 2rem }
.brand {
  display: flex;
  gap: .5rem;
  align-items: center;
  font-weight: 700;
  color: inherit;
  text-decoration: none;
}
.brand svg { width: 24px; flex: none }
.bar nav { display: flex; flex-wrap: wrap }
.bar nav a { white-space: nowrap }
.bar nav a {
  padding: .9rem .9rem .8rem;
  color: var(--dim);
  text-decoration: none;
  font-weight: 600;
  border-bottom: 2px solid transparent;
  outline-offset: -4px;
}
.bar nav a:hover, .bar nav [aria-current] { color: var(--text) }
.bar nav [aria-current] { border-color: var(--accent) }
main {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 1rem;
  padding-block: 1.25rem 1rem;
}
footer { padding-bottom: 2rem }
`;
