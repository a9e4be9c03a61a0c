import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DAY, MINUTE, scratchSite } from '../support/site.mjs';

for (const catchUp of ['once', 'all']) {
  for (const restarts of [false, true]) {
    const hosts = restarts ? 'hosts that start anew for each visit' : 'two hosts';
    test(`of ${hosts}, one three days ahead does not keep repeating a slot (${catchUp})`, async (t) => {
      const site = scratchSite(t);
      const slots = [];
      const run = ({ scheduledAt }) => void slots.push(scheduledAt.toISOString().slice(0, 10));
      const jobs = [{ id: 'daily', schedule: '@daily', catchUp, run }];
      const crons = new Map();
      async function visit(skew) {
        if (restarts) await crons.get(skew)?.close();
        if (restarts || !crons.has(skew)) {
          crons.set(skew, site.start({ jobs, now: () => site.now + skew }));
        }
        site.now += MINUTE;
        await crons.get(skew).runDue();
      }
      async function takeTurns(rounds) {
        for (let round = 0; round < rounds; round++) {
          await visit(3 * DAY);
          await visit(0);
        }
      }

      await visit(0);
      // The first disagreement looks like a clock that has been put right.
      await takeTurns(2);
      const early = [...slots];
      await takeTurns(5);
      assert.deepEqual(slots, early);
      assert.ok(slots.includes('2026-01-08'));
      const { problems } = await crons.get(0).health();
      assert.ok(problems.some(({ kind, message }) => kind === 'clock' && /clock/.test(message)));

      site.now += 4 * DAY;
      await visit(0);
      assert.equal(slots.at(-1), '2026-01-09');
    });
  }
}
