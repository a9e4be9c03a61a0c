import { drainRows } from '../harness/contender.mjs';
import { noLower } from '../harness/report.mjs';
import { baseline } from '../harness/settings.mjs';

export const title = 'Tasks that use no step';
export const method =
  'The drain of the goal `queue`, against a build that has no steps. The goal is met if the ' +
  "median is no lower than that build's slowest round.";

export async function* rows() {
  if (!baseline) return console.error('The goal "no-steps" needs --baseline, and was left out.');
  yield* drainRows({ ours: {}, theirs: { checkout: baseline }, against: '0.1.0', goal: noLower });
}
