// A feature is `{ usual, of, stores, rounds, measure }`. `measure(size, store)` does the work at
// that size, and gives the milliseconds that each unit took, by the name of the work.
import { inChild } from './child.mjs';
import { alternate, each, median, pluck } from './measure.mjs';
import { count, noteShortfall, number, printHead, printRow, ratioOf } from './report.mjs';
import { dropStore, newStore } from './servers.mjs';
import { quick } from './settings.mjs';

const FACTORS = quick ? [1, 2, 3] : [1, 10, 100];
/** A unit that costs this much more at the largest size is flagged. */
const GROWTH = 2;

export async function trial(url, index, store) {
  const { usual, rounds = 3, measure } = (await import(url)).features[index];
  let made = 0;
  const atFactor = (factor) =>
    measure(usual * factor, store && { ...store, prefix: `s${made++}_` });
  if (rounds > 1) await atFactor(1);
  return alternate(rounds, each(FACTORS, atFactor));
}

export async function runMatrix(url, features) {
  const sizes = FACTORS.map((factor) => `µs at ${factor}×`);
  printHead(['Work', 'Store', 'Usual size', ...sizes, 'Growth (spread)', 'Result']);
  for (const [index, { usual, of, stores = [undefined] }] of features.entries()) {
    for (const kind of stores) {
      const store = kind && (await newStore(kind));
      const samples = await inChild(import.meta.url, 'trial', url, index, store);
      if (store) await dropStore(store);
      for (const work of Object.keys(samples[1][0])) {
        const costs = FACTORS.map((factor) => pluck(samples[factor], work));
        // Against the cheaper of the smaller sizes, since a fixed cost can hide growth in the first.
        const [cheapest] = costs.slice(0, -1).sort((a, b) => median(a) - median(b));
        const { ratio, text } = ratioOf(costs.at(-1), cheapest);
        const cells = costs.map((cost) => number(median(cost) * 1000));
        const result = ratio > GROWTH ? '**grows**' : 'flat';
        printRow([work, kind ?? '', `${count(usual)} ${of}`, ...cells, text, result]);
        if (ratio > GROWTH) noteShortfall(`${work}${kind ? `, ${kind}` : ''}: grows ${text}`);
      }
    }
  }
}
