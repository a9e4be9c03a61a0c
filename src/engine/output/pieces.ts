// A running attempt's output is kept among its run's saves, so that only the holder of the claim can
// write it, and it goes with the run. It is cut into pieces, which reuse a few names in turn. So a
// write holds little more than what is new, and a run never has more than one tail in the store.

import type { Save } from '../../store/contract.js';
import { isOutput } from '../../store/saves.js';
import { MAX_OUTPUT, type Output, shown, type Tail } from './tail.js';

/** No step may have a name that starts with this. */
export const PIECE_NAME = 'visitcron:output:';

const PIECE_LENGTH = 1024;
/** A tail starts and ends in the middle of a piece. */
const PIECES = MAX_OUTPUT / PIECE_LENGTH + 1;

type Piece = [start: number, text: string];

/** The saves that bring the store up to date, if it has the first `known` characters. */
export function piecesOf({ text, start }: Tail, known: number, attempt: number): Save[] {
  const end = start + text.length;
  const saves: Save[] = [];
  for (let from = Math.max(known - (known % PIECE_LENGTH), end - MAX_OUTPUT); from < end; ) {
    const number = Math.floor(from / PIECE_LENGTH);
    const to = (number + 1) * PIECE_LENGTH;
    const piece: Piece = [from, text.slice(from - start, to - start)];
    saves.push({
      name: PIECE_NAME + (number % PIECES),
      seq: -1 - (number % PIECES),
      note: { state: 'done', done: 0, attempt },
      value: JSON.stringify(piece),
    });
    from = to;
  }
  return saves;
}

/** What these saves hold of an attempt's output. Pieces before a gap are left over from earlier. */
export function savedOutput(saves: readonly Save[], attempt: number): Output {
  const pieces = saves
    .filter((save) => isOutput(save) && save.note.attempt === attempt)
    .map(({ value }) => JSON.parse(value) as Piece)
    .sort((a, b) => b[0] - a[0]);
  let [start, text] = pieces.shift() ?? [0, ''];
  for (const [from, earlier] of pieces) {
    if (from + earlier.length !== start) break;
    [start, text] = [from, earlier + text];
  }
  return shown({ text, start });
}
