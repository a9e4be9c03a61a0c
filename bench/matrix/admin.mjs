import { openSite, viewPages } from '../harness/admin-site.mjs';
import { frameworks } from '../harness/frameworks.mjs';
import { STORES } from '../harness/servers.mjs';

export const title = 'Matrix: admin pages';
export const method =
  'On a site with that many jobs and as many waiting tasks: each page through Express, and the ' +
  'mean of all pages through each other adapter.';

async function measure(count, store) {
  await openSite(count, count, store);
  const costs = {};
  for (const framework of Object.keys(frameworks)) {
    const { pages } = await viewPages(framework, framework === 'Express' ? 3 : 1);
    const times = Object.values(pages);
    if (framework === 'Express') Object.assign(costs, pages);
    else costs[`Mean page through ${framework}`] = times.reduce((a, b) => a + b) / times.length;
  }
  return costs;
}

export const features = [{ usual: 30, of: 'jobs', stores: STORES, rounds: 2, measure }];
