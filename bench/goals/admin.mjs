import { openChild } from '../harness/child.mjs';
import { alternate, each, pluck } from '../harness/measure.mjs';
import { atMost, count } from '../harness/report.mjs';
import { newStore, query } from '../harness/servers.mjs';
import { size } from '../harness/settings.mjs';

const [JOBS, TASKS] = size([10_000, 100_000], [600, 1000]);

export const title = `Admin pages with ${count(JOBS)} jobs and ${count(TASKS)} tasks`;
export const method =
  'Each page over HTTP, through Express, against a site with 100 jobs and 100 waiting tasks on ' +
  'the same kind of store, and as far behind. The first view of the overview includes a check of health, which later ' +
  'views of a large site reuse.';

const SITES = {
  'file store': { kind: 'file' },
  'file store, all overdue': { kind: 'file', isBehind: true },
  PostgreSQL: { kind: 'postgres' },
  MariaDB: { kind: 'mariadb' },
};

async function openSite({ kind, isBehind }, jobs, tasks) {
  const site = openChild(new URL('../harness/admin-site.mjs', import.meta.url).href);
  const store = await newStore(kind);
  await site.call('openSite', jobs, tasks, store);
  // A live database does this by itself within a minute.
  if (kind === 'postgres') await query(store, 'vacuum analyze');
  if (isBehind) await site.call('fallBehind');
  return site;
}

export async function* rows() {
  for (const [name, site] of Object.entries(SITES)) yield* rowsOf(name, site);
}

async function* rowsOf(siteName, site) {
  const sites = { small: await openSite(site, 100, 100), large: await openSite(site, JOBS, TASKS) };
  const contenders = each(['small', 'large'], (name) =>
    sites[name].call('viewPages', 'Express', 7),
  );
  await alternate(1, contenders);
  const { small, large } = await alternate(7, contenders);
  await Promise.all([sites.small.stop(), sites.large.stop()]);
  const row = (work, figures) => ({
    work: `${work}, ${siteName}`,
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
