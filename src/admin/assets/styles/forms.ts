import { SCHEDULE_KINDS } from '../../forms/schedule-controls.js';

const CHOICES = [...Object.keys(SCHEDULE_KINDS), 'handler', 'url', 'module', 'command', 'script'];

const fieldsOf = (choice: string) =>
  `form.editor:has([type=radio][value=${choice}]:checked) [data-when~=${choice}]`;

/** Shows the fields that belong to the choices made. A browser without :has() shows them all. */
const CONDITIONS = `
.editor:has([type=radio]) [data-when] { display: none }
${CHOICES.map(fieldsOf).join(',')},
form.editor:has([value=monthly]:checked, [value=yearly]:checked):has([value^=nth]:checked)
  [data-when~=nth] { display: block }
`;

/** The fields of the editor. */
export const FORMS = `
input, select, textarea {
  color: inherit;
  background: var(--card);
  border: 1px solid var(--edge);
  border-radius: 8px;
  padding: .45rem .6rem;
  min-width: 0;
  accent-color: var(--accent);
}
input, select { font: inherit }
::placeholder { color: var(--dim); opacity: .85 }
.field > :is(input, select) { height: 2.5rem }
fieldset { margin: 0; padding: 0; border: 0; min-width: 0 }
.card > legend { float: left; width: 100%; padding: 0; margin-bottom: .75rem }
.editor { display: grid; gap: 1rem; max-width: 52rem }
.editor > .buttons { justify-content: start }
.fields {
  clear: both;
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(min(13rem, 100%), 1fr));
  gap: .9rem 1rem;
}
.wide { grid-column: 1/-1 }
.field > label, .field > legend {
  display: block;
  padding: 0;
  margin-bottom: .2rem;
  font-weight: 600;
  font-size: .9rem;
}
.field > :is(input, select, textarea) { display: block; width: 100% }
.field small { margin-top: .2rem }
.chips { display: flex; flex-wrap: wrap; gap: .4rem }
.chips label {
  display: flex;
  gap: .35rem;
  align-items: center;
  padding: .35rem .65rem;
  border: 1px solid var(--line);
  border-radius: 8px;
  cursor: pointer;
}
.chips input { margin: 0 }
.chips label:has(:checked) { border-color: var(--accent); background: var(--soft) }
.fields summary { color: var(--accent); cursor: pointer; width: fit-content; padding: .15rem 0 }
details .fields { margin-top: .75rem }
#refusal { margin-bottom: .35rem; font-weight: 600; scroll-margin: 6rem; outline: 0 }
#refusal:empty { margin: 0 }
.editor [aria-invalid]:not([type=checkbox], .chips) {
  border-color: var(--bad);
  box-shadow: 0 0 0 1px var(--bad);
}
#preview { background: var(--soft); border-radius: 8px; padding: .75rem 1rem }
#preview .note { color: var(--warn); margin: .25rem 0 }
#preview ol { list-style: none; margin-top: .25rem }
#preview li { display: flex; flex-wrap: wrap; gap: 0 1rem }
#preview time { min-width: 10rem }
#preview span { color: var(--dim) }
${CONDITIONS}`;
