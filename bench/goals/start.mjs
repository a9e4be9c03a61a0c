import { firstVisit } from '../harness/first-visit.mjs';
import { quietExpressions, ZONE } from '../harness/inputs.mjs';
import { alternate, each, pluck } from '../harness/measure.mjs';
import { atMost } from '../harness/report.mjs';
import { scratch } from '../harness/settings.mjs';

export const title = 'Time added before the first response';
export const method =
  'A new process with Express already loaded: loading the package, declaring 20 jobs and passing ' +
  'the first request. croner compiles its schedules in that time, and visitcron after the response.';

export async function* rows() {
  for (const file of ['require.cjs', 'import.mjs']) {
    for (const timezone of [undefined, ZONE]) {
      const expressions = quietExpressions(20);
      const trial = (contender) =>
        firstVisit(file, { contender, timezone, expressions, root: scratch() }, 20);
      const samples = await alternate(9, each(['visitcron', 'croner'], trial));
      yield {
        work: `Start by \`${file.split('.')[0]}\`, ${timezone ? 'named' : 'default'} zone`,
        unit: 'ms',
        ours: pluck(samples.visitcron, 'addedMs'),
        against: 'croner',
        theirs: pluck(samples.croner, 'addedMs'),
        goal: file === 'require.cjs' ? atMost(0.2) : undefined,
      };
    }
  }
}
