import { type Content, type Html, html } from './html.js';

/** A page that updates itself tells rows apart by `key`. */
export type Row = { key: string; cells: Content[] };

/** The heading of a column of buttons, which only a screen reader is told. */
const ACTIONS = 'Actions';

function headingCell(text: string): Html {
  const content = text === ACTIONS ? html`<span class="unseen">${text}</span>` : text;
  return html`<th scope="col">${content}</th>`;
}

/** On a phone each row becomes a card, and each cell but the first carries its heading. */
export function table(name: string, headings: string[], rows: Row[]): Html {
  const cell = (content: Content, index: number) => {
    if (index === 0) return html`<th scope="row">${content}</th>`;
    return headings[index] === ACTIONS
      ? html`<td class="wide"><div class="buttons">${content}</div></td>`
      : html`<td data-label="${headings[index]}">${content}</td>`;
  };
  const row = ({ key, cells }: Row) => html`<tr data-key="${key}">${cells.map(cell)}</tr>`;
  return html`<div class="card flush">
    <table aria-label="${name}">
      <thead><tr>${headings.map(headingCell)}</tr></thead>
      <tbody>${rows.map(row)}</tbody>
    </table>
  </div>`;
}
