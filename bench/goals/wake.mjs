import { firstVisit } from '../harness/first-visit.mjs';
import { cronjobsXml, quietExpressions, siteWith, ZONE } from '../harness/inputs.mjs';
import { alternate, median, pluck } from '../harness/measure.mjs';
import { atMost } from '../harness/report.mjs';

export const title = 'Waking with nothing due';
export const method =
  'A new Express process with 20 jobs in a named zone and no file changed, through its first ' +
  'visit and the look after it. Figures are what each adds to the median of a bare site.';

export async function* rows() {
  const expressions = quietExpressions(20);
  const root = siteWith({ 'cronjobs.xml': cronjobsXml(expressions) });
  const visit = (plan) => () => firstVisit('require.cjs', { timezone: ZONE, ...plan }, 20);
  const visitcron = visit({ contender: 'visitcron', root });
  // The site's first process registers the jobs.
  await visitcron();
  const samples = await alternate(15, {
    visitcron,
    croner: visit({ contender: 'croner', expressions }),
    bare: visit({ contender: 'bare' }),
  });
  for (const [work, key, unit] of [
    ['CPU time added on waking', 'cpuMs', 'ms'],
    ['Resident memory added on waking', 'mib', 'MiB'],
  ]) {
    const bare = median(pluck(samples.bare, key));
    const added = (name) => samples[name].map((sample) => sample[key] - bare);
    const [ours, theirs] = [added('visitcron'), added('croner')];
    yield { work, unit, ours, against: 'croner', theirs, goal: atMost(0.5) };
  }
}
