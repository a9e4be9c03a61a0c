import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { spawnSite } from '../support/child.mjs';
import { at, cronjobsXml, scratchSite } from '../support/site.mjs';

const TIDY = { classpath: 'lib/Tidy.class.php', canbeedited: 1 };

/** One visit to a new process. It gives the slots that ran, and the modules that were loaded. */
async function wake(t, site, options = {}) {
  const child = spawnSite(
    t,
    site,
    async ({ start, say, data, require }) => {
      const ran = [];
      const note = ({ scheduledAt }) => void ran.push(scheduledAt.toISOString().slice(11, 16));
      const cron = start({ handlers: { Tidy: note }, ...data });
      // The folders above the package may have any name.
      const files = () =>
        Object.keys(require.cache)
          .map((file) => file.replace(/^.*?(?=[\\/](dist|node_modules)[\\/])/, ''))
          .join();
      const atStart = files();
      await cron.gate.trigger('visit');
      say(JSON.stringify({ ran, atStart, loaded: files() }));
    },
    options,
  );
  assert.equal((await child.ended).errors, '');
  const { ran, atStart, loaded } = JSON.parse(child.lines[0]);
  return { ran, atStart, loaded, slept: !/dist.engine-/.test(loaded) };
}

async function restingSite(t) {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  return { site, first: await wake(t, site) };
}

test('a start loads no library, and a cron-only site no calendar, page or action', async (t) => {
  const { first } = await restingSite(t);
  assert.doesNotMatch(first.atStart, /node_modules|engine|store/);
  assert.match(first.loaded, /fast-xml-parser/);
  assert.doesNotMatch(
    first.loaded,
    /rrule|temporal|cronstrue|kysely|[\\/]admin[\\/]\w+\.js|actions.url/,
  );
});

test('with nothing due and nothing changed, a new process loads no engine or library', async (t) => {
  const { site } = await restingSite(t);
  site.now = at('12:59');
  const { slept, loaded } = await wake(t, site);
  assert.equal(slept, true);
  assert.doesNotMatch(loaded, /node_modules/);
  assert.deepEqual((await site.start().status()).lastTrigger, {
    at: new Date(site.now),
    by: 'visit',
  });
  site.now = at('13:00');
  assert.deepEqual((await wake(t, site)).ran, ['13:00']);
  assert.equal((await wake(t, site)).slept, true);
});

test('with a job due and nothing changed, a new process parses nothing again', async (t) => {
  const { site } = await restingSite(t);
  site.now = at('13:00');
  const { ran, loaded } = await wake(t, site);
  assert.deepEqual(ran, ['13:00']);
  assert.doesNotMatch(loaded, /node_modules/);
});

const CHANGES = {
  'a changed file': (site) =>
    void site.write('cronjobs.xml', cronjobsXml({ ...TIDY, startminute: 5 })),
  'a changed option': () => ({ timezone: 'Asia/Kolkata' }),
  'a new job in code': () => ({ jobs: [{ id: 'b', schedule: '@daily', handler: 'Tidy' }] }),
  'a garbled note': (site) => writeFileSync(join(site.stateDir, 'idle.json'), '{"at":'),
  'a clock that went back': (site) => void site.now--,
  "another process's task": async (site) =>
    void (await site.start({ guest: true }).enqueue({ handler: 'Tidy' })),
};

for (const [name, change] of Object.entries(CHANGES)) {
  test(`${name} wakes the engine`, async (t) => {
    const { site } = await restingSite(t);
    assert.equal((await wake(t, site, await change(site))).slept, false);
  });
}
