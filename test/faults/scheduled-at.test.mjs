import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { testSite } from '../../src/testing/index.ts';
import { settled } from '../model/watchdog.mjs';
import { at } from '../support/site.mjs';

const logger = { error() {}, warn() {} };
const fail = () => assert.fail('as planned');
const hang = ({ signal }) => once(signal, 'abort');

/** What the first two attempts do, and what then brings the next. */
const SEQUELS = {
  retries: { attempt: fail, retries: 2, next: (site) => site.advance('1h') },
  'retries after timeouts': {
    attempt: hang,
    timeout: 10,
    retries: 2,
    next: (site) => site.advance('1h'),
  },
  'retries in a new process': {
    attempt: fail,
    retries: 2,
    next: (site) => site.advance('1h').restart(),
  },
  'retryTask once it has failed': {
    attempt: fail,
    next: (site) => site.advance('1h').cron.retryTask('x'),
  },
  'retryTask ahead of its retry': {
    attempt: fail,
    retries: 2,
    next: (site) => site.advance('1s').cron.retryTask('x'),
  },
  crashes: { attempt: hang, isOpen: true, next: (site) => site.advance('1h').crash() },
  shutdowns: {
    attempt: hang,
    isOpen: true,
    next: (site) =>
      site
        .advance('1h')
        .cron.close({ timeout: 0 })
        .then(() => site.restart()),
  },
};

for (const [kind, runAt, expected] of [
  ['a task', undefined, at('12:00')],
  ['a delayed task', new Date(at('12:10')), at('12:10')],
]) {
  describe(`${kind} keeps its scheduledAt`, { concurrency: true }, () => {
    for (const [name, { attempt, next, isOpen, ...policy }] of Object.entries(SEQUELS)) {
      test(`through ${name}`, async (t) => {
        const given = [];
        const starts = new EventTarget();
        const task = (run) => {
          given.push(run.scheduledAt.getTime());
          starts.dispatchEvent(new Event('start'));
          return given.length < 3 ? attempt(run) : undefined;
        };
        const site = await testSite({ handlers: { task }, logger }, { start: at('12:00') });
        t.after(() => site.close());
        await site.cron.enqueue({ id: 'x', handler: 'task', runAt, ...policy });
        site.advance('30m');
        for (const count of [1, 2]) {
          const visit = site.visit();
          if (!isOpen) await visit;
          else if (given.length < count) await settled(once(starts, 'start'), `attempt ${count}`);
          await next(site);
        }
        await site.visit();

        const recorded = (await site.cron.runs()).map(({ scheduledAt }) => +scheduledAt);
        const thrice = [expected, expected, expected];
        assert.deepEqual({ given, recorded }, { given: thrice, recorded: thrice });
      });
    }
  });
}

test('a task that is cancelled ahead of its retry is recorded with its scheduledAt', async (t) => {
  const site = await testSite({ handlers: { fail }, logger }, { start: at('12:00') });
  t.after(() => site.close());
  await site.cron.enqueue({ id: 'x', handler: 'fail', retries: 1 });
  await site.visit();
  await site.cron.cancelTask('x');
  const [{ status, scheduledAt }] = await site.cron.runs();
  assert.deepEqual([status, +scheduledAt], ['cancelled', at('12:00')]);
});

test('a new task with the id of a failed one has a scheduledAt of its own', async (t) => {
  const site = await testSite({ handlers: { fail }, logger }, { start: at('12:00') });
  t.after(() => site.close());
  await site.cron.enqueue({ id: 'x', handler: 'fail', wait: true });
  const run = await site.advance('1h').cron.enqueue({ id: 'x', handler: 'fail', wait: true });
  assert.equal(+run.scheduledAt, at('13:00'));
});
