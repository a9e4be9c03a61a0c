import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { compileSchedule } from '../../src/schedule/compile.ts';
import { iso, slots } from './helpers.mjs';

const load = (name) =>
  JSON.parse(readFileSync(new URL(`../../fixtures/schedules/${name}.json`, import.meta.url)));

const cases = [...load('cron'), ...load('calendar')];

for (const { what, schedule, timezone, from, count, next } of cases) {
  test(what, () => {
    for (const hostZone of ['UTC', 'Australia/Lord_Howe', 'America/Santiago']) {
      process.env.TZ = hostZone;
      assert.deepEqual(slots(schedule, timezone, from, count), next);
      const compiled = compileSchedule(schedule, timezone, Date.parse(from));
      next.forEach((slot, index) => {
        assert.equal(iso(compiled.last(Date.parse(slot))), slot);
        if (index > 0) assert.equal(iso(compiled.last(Date.parse(slot) - 1)), next[index - 1]);
      });
    }
  });
}

for (const { what, schedule, timezone, from, refused } of load('refused')) {
  test(`refuses ${what}`, () => {
    assert.throws(() => slots(schedule, timezone, from, 1), new RegExp(refused));
  });
}
