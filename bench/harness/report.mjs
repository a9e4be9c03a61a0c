import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { arch, availableParallelism, cpus, totalmem, type } from 'node:os';
import { median } from './measure.mjs';
import { quick, seed } from './settings.mjs';

const shortfalls = [];
const versions = new Set();

export const number = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
export const count = (value) => value.toLocaleString('en-US');
export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
export const noteShortfall = (text) => shortfalls.push(text);
export const noteVersion = (text) => versions.add(text);

export const atLeast = (bound) => ({ text: `≥ ${bound}`, met: ({ ratio }) => ratio >= bound });
export const atMost = (bound) => ({ text: `≤ ${bound}`, met: ({ ratio }) => ratio <= bound });
export const atMostAbove = (margin, unit) => ({
  text: `≤ ${margin} ${unit} more`,
  met: ({ ours, theirs }) => median(ours.map((value, round) => value - theirs[round])) <= margin,
});
export const noLower = {
  text: 'within spread',
  met: ({ ours, theirs }) => median(ours) >= Math.min(...theirs),
};
export const noHigher = {
  text: 'within spread',
  met: ({ ours, theirs }) => median(ours) <= Math.max(...theirs),
};

export function printHead(cells) {
  printRow(cells);
  printRow(cells.map(() => '---'));
}

/** The median of the rounds' own ratios, and as text with the lowest and the highest. */
export function ratioOf(ours, theirs) {
  const ratios = ours.map((value, round) => value / theirs[round]);
  const ratio = median(ratios);
  const spread = `${number(Math.min(...ratios))} to ${number(Math.max(...ratios))}`;
  return { ratio, text: ratios.length > 1 ? `${number(ratio)} (${spread})` : number(ratio) };
}

/** A row is `{ work, unit, ours, against, theirs, goal }`, with one sample a round on each side. */
export async function printGoals(rows) {
  printHead(['Work', 'visitcron', 'Against', 'Its figure', 'Ratio (spread)', 'Goal', 'Result']);
  for await (const { work, unit, ours, against, theirs, goal } of rows) {
    const { ratio, text } = ratioOf(ours, theirs);
    const [mine, other] = [ours, theirs].map((samples) => `${number(median(samples))} ${unit}`);
    const result = goal && (goal.met({ ratio, ours, theirs }) ? 'met' : '**missed**');
    printRow([work, mine, against, other, text, goal?.text ?? '', result ?? '']);
    if (result === '**missed**')
      noteShortfall(`${work}, against ${against}: ${text}, ${goal.text}`);
  }
}

export function printMachine() {
  const read = (path) => JSON.parse(readFileSync(new URL(`../${path}`, import.meta.url), 'utf8'));
  for (const name of ['visitcron', ...Object.keys(read('package.json').dependencies)]) {
    noteVersion(`${name} ${read(`node_modules/${name}/package.json`).version}`);
  }
  const commit = execFileSync('git', ['describe', '--always', '--dirty'], { encoding: 'utf8' });
  const model = cpus()[0].model.replace(/^unknown$/, 'model not reported');
  console.log(
    `# Benchmark\n\n${availableParallelism()} ${arch()} cores (${model}),`,
    `${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}, Node ${process.versions.node}.`,
    `Commit ${commit.trim()}, seed ${seed}.\n\nFigures are medians over rounds in which the`,
    "contenders alternate. A ratio is the median of the rounds' own, with the lowest and highest.",
  );
  if (quick) console.log('\n**These are tiny sizes that only try the harness. Quote no figure.**');
}

export function printSummary() {
  console.log(`\n## Versions\n\n${[...versions].join(', ')}.`);
  if (shortfalls.length === 0) return;
  console.log(`\n## Missed or flagged\n\n${shortfalls.map((text) => `- ${text}`).join('\n')}`);
}
