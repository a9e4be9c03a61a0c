import { Cron } from 'croner';
import { inChild } from '../harness/child.mjs';
import { between, ZONE } from '../harness/inputs.mjs';
import { alternate } from '../harness/measure.mjs';
import { atLeast, ratioOf } from '../harness/report.mjs';
import { assertAgree, stepper, stepRate } from '../harness/stepping.mjs';

export const title = 'The next cron slot';
export const method =
  `Walks of 20 steps in ${ZONE} from random minutes of one year. Both sides are compiled and ` +
  'warm, and first have to agree on the slots.';

export async function trial(expression) {
  const ours = stepper(expression);
  const job = new Cron(expression, { timezone: ZONE });
  const theirs = (after) => job.nextRun(new Date(after)).getTime();
  assertAgree(ours, theirs);
  const contenders = { ours: () => stepRate(ours), theirs: () => stepRate(theirs) };
  await alternate(1, contenders);
  return alternate(7, contenders);
}

export async function* rows() {
  const time = () => `${between(0, 59)} ${between(4, 23)}`;
  const expressions = [
    '* * * * *',
    '*/5 * * * *',
    '*/15 8-17 * * mon-fri',
    `${between(0, 59)} * * * *`,
    `${time()} * * *`,
    `${time()} * * ${between(0, 6)}`,
    `${time()} ${between(1, 28)} * *`,
    `${time()} L * *`,
    `${time()} * * ${between(1, 5)}#${between(1, 4)}`,
    `${time()} ${between(1, 28)} ${between(1, 12)} *`,
  ];
  const common = { unit: 'steps/s', against: 'croner' };
  const all = [];
  for (const expression of expressions) {
    all.push(await inChild(import.meta.url, 'trial', expression));
    yield { ...common, work: `\`${expression}\``, ...all.at(-1), goal: atLeast(2) };
  }
  const mean = (side) =>
    all[0][side].map((_, round) =>
      all.reduce((product, samples) => product * samples[side][round] ** (1 / all.length), 1),
    );
  const means = { ours: mean('ours'), theirs: mean('theirs') };
  yield { ...common, work: 'Geometric mean', ...means, goal: atLeast(10) };
  const ratios = all.map(({ ours, theirs }) => ratioOf(ours, theirs).ratio);
  const worst = ratios.indexOf(Math.min(...ratios));
  yield {
    ...common,
    work: `The worst: \`${expressions[worst]}\``,
    ...all[worst],
    goal: atLeast(2),
  };
}
