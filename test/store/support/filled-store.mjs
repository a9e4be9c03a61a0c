import {
  ALL,
  becomes,
  end,
  NOW,
  newJob,
  range,
  run,
  setup,
  task,
} from '../../../src/testing/conformance/samples.ts';
import { add, claim, finish, follow, write } from '../../../src/testing/conformance/scene.ts';

export async function using(store, work, id = 'site') {
  const connection = await store.connect({ id });
  try {
    return await work(connection);
  } finally {
    await connection.close();
  }
}

/** Gives the store some of every kind of state, as a site that has since been killed left it. */
export async function fill(store) {
  const live = async (site) => {
    await site.configure({ seed: 'seed', timezone: 'Asia/Tokyo', paused: true }, true);
    const runs = range(300).map((n) => run(`h${n}`, 'hourly', { output: `naïve\0${n}` }));
    await write(site, newJob('hourly', { progress: { cursor: NOW, previousAt: NOW }, runs }));
    await write(
      site,
      newJob('edited', {
        setup: { ...setup(), toggle: false, override: { settings: { retries: 3 } } },
      }),
    );
    await write(
      site,
      newJob('made', { setup: { ...setup(), made: { action: null, owner: null } } }),
    );
    const version = await write(site, newJob('removed', { runs: [run('r', 'removed')] }));
    await write(site, { id: 'removed', version, remove: true });
    await site.enqueue(task('failed'), { receipt: 'file.xml' });
    await add(site, task('running', { group: 'g' }), task('behind', { group: 'g' }));
    const [failing] = await claim(site);
    const next = { ...becomes('failed'), notes: { scheduledAt: NOW, error: 'no luck' } };
    await finish(site, end(failing, next, run('failed', null, { status: 'failed' })));
    await add(site, ...range(450).map((n) => task(`t${n}`, { runAt: n % 2 })));
  };
  await using(store, live, 'killed');
  return store;
}

/** All that a store holds, less its versions. */
export function dump(store) {
  return using(store, async (site) => ({
    jobs: new Map([...(await follow(site))].map(([id, job]) => [id, { ...job, version: 0 }])),
    settings: (await site.poll()).settings,
    tasks: await site.tasks(ALL),
    receipts: await site.receipts(),
    runs: await site.runs(ALL),
  }));
}
