import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { memoryStore } from '../../src/testing/index.ts';
import { DAY, HOUR, scratchSite } from '../support/site.mjs';
import { client } from './client.mjs';
import { longRuns, MARKUP } from './long-runs.mjs';

const buttonsOf = ({ body }) =>
  [...body.matchAll(/<button name="do" value="(\w+)"/g)].map(([, name]) => name);

test('a sleeping run is no retry and no failure, and can only be cancelled', async (t) => {
  const { cron } = await longRuns(t);
  const { send } = client(cron);
  const { id } = (await cron.job('newsletter')).pendingRun;
  for (const [query, buttons] of [
    ['?page=jobs&search=newsletter', ['cancelRun', 'disable']],
    ['?page=job&id=newsletter', ['cancelRun', 'disable']],
    [`?page=run&job=newsletter&id=${id}`, ['cancelRun']],
    ['?page=run&id=welcome', ['cancelTask']],
    ['?page=queue', ['cancelTask']],
  ]) {
    const page = await send(query);
    assert.deepEqual(buttonsOf(page), buttons, query);
    assert.match(page.text, /Sleeping/, query);
    assert.match(page.text, /in 2d Wed 7 Jan/, query);
    assert.match(page.text, /1,200 of 1,200 \(100%\)/, query);
    assert.doesNotMatch(page.text, /Retry pending|Cancel retry|follows/, query);
    assert.doesNotMatch(page.body, /class="(badge bad|error)"|<img/, query);
  }
  assert.ok((await send('?page=run&id=welcome')).text.includes(`Done ${MARKUP} Done send`));
  assert.match((await send('?page=history')).text, /Suspended For a sleep until Wed 7 Jan, 13:00/);
  assert.match((await send('?page=history&status=failed')).text, /No run matches/);
});

test('a sleep still shows once its job is disabled with slots due', async (t) => {
  const { cron, site } = await longRuns(t);
  site.now += 3 * HOUR;
  await cron.disable('newsletter');
  const page = await client(cron).send('?page=job&id=newsletter');
  assert.match(page.text, /Sleeping Disabled .*?Next run Goes on in 1d 21h/);
  assert.deepEqual(buttonsOf(page).slice(0, 2), ['cancelRun', 'enable']);
});

test('the overview lists what is under way, until it is over', async (t) => {
  const { cron, site, goOn } = await longRuns(t);
  const { send } = client(cron);
  const { text, body } = await send('');
  assert.match(text, /import Running 290 of 1,000 \(29%\) 22 steps done, at "rows"/);
  assert.match(text, /newsletter Sleeping .*? at "bounces" Goes on in 2d/);
  assert.match(text, /Welcome mails Task Sleeping/);
  assert.match(body, /newsletter<\/a><small>1 run<\/small>.*?<path class="suspended"/s);
  assert.match(
    (await send('?page=job&id=import')).text,
    /After 3 earlier steps Done download part 4/,
  );

  await cron.pause();
  await Promise.all([once(cron, 'suspended'), goOn.resolve()]);
  assert.match((await send('')).text, /import Suspended .*? Goes on after the pause/);

  await cron.cancelRun('import');
  await cron.disable('newsletter');
  await cron.resume();
  await site.runAt(site.now + 2 * DAY, cron);
  assert.doesNotMatch((await send('')).text, /Under way/);
  const finished = await send('?page=run&id=welcome');
  assert.match(finished.text, /Attempt 2 Status Succeeded .*? Lateness Resumed/);
  assert.deepEqual(buttonsOf(finished), []);
});

test('a task whose sleep has outlasted its history is listed with no dead link', async (t) => {
  function nap({ sleep, progress }) {
    progress(1, 4);
    return sleep('nap', '2d');
  }
  const handlers = { nap, quick() {} };
  const cron = scratchSite(t).start({ store: memoryStore(), handlers });
  await cron.enqueue({ id: 'sleeper', handler: 'nap' });
  for (let count = 0; count < 2500; count++) await cron.enqueue({ handler: 'quick' });
  await cron.runDue();
  const { text, body } = await client(cron).send('?page=queue');
  assert.match(text, /nap Sleeping .*1 of 4 \(25%\).*in 2d/);
  assert.ok(body.includes('?page=task&amp;id=sleeper'));
  assert.match((await client(cron).send('?page=task&id=sleeper')).text, /Sleeping .*1 of 4/);
});
