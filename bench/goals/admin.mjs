import { openChild } from '../harness/child.mjs';
import { alternate, each, pluck } from '../harness/measure.mjs';
import { atMost, count } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

export const title = 'Admin pages on a large site';
export const method =
  'Each page over HTTP, through Express and on the file store, against a site with 100 jobs and ' +
  '100 waiting tasks. The first view of the overview includes a check of health, which later ' +
  'views of a large site reuse.';

const [JOBS, TASKS] = size([10_000, 100_000], [600, 1000]);

export async function* rows() {
  const url = new URL('../harness/admin-site.mjs', import.meta.url).href;
  const sites = { small: openChild(url), large: openChild(url) };
  await sites.small.call('openSite', 100, 100);
  await sites.large.call('openSite', JOBS, TASKS);
  const contenders = each(['small', 'large'], (name) =>
    sites[name].call('viewPages', 'Express', 7),
  );
  await alternate(1, contenders);
  const { small, large } = await alternate(7, contenders);
  const row = (work, figures) => ({
    work: `${work}, ${count(JOBS)} jobs and ${count(TASKS)} tasks`,
    unit: 'ms',
    ours: figures(large),
    against: '100 of each',
    theirs: figures(small),
    goal: atMost(3),
  });
  for (const page of Object.keys(small[0].pages)) {
    yield row(page, (samples) => pluck(pluck(samples, 'pages'), page));
  }
  yield row('Longest stall of the event loop', (samples) => pluck(samples, 'stallMs'));
}
