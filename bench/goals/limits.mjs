import { drainRows } from '../harness/contender.mjs';
import { atLeast } from '../harness/report.mjs';

const limit = { concurrency: 1000, rate: '100000000/1h' };

export const title = 'A limit that never binds';
export const method =
  `The drain of the goal \`queue\`, with the handler limited to ${limit.concurrency} at once and ` +
  `\`${limit.rate}\`, against the same drain with no limit.`;

export const rows = () =>
  drainRows({
    ours: { limits: { noop: limit } },
    theirs: {},
    against: 'no limit',
    goal: atLeast(0.8),
  });
