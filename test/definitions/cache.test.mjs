import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { data, fixture, ini, job, NOW, site } from './site.mjs';

const DAY = 86_400_000;
const FILES = {
  'package.json': '{}',
  'cronjobs.xml': fixture('wcf/cronjobs.xml'),
  'cronjob.xml': fixture('wcf/cronjob.xml'),
  'other/cronjob.xml': data(
    job('A', '<timezone>asia/kolkata</timezone><oops/>', '*/5 2 L * 1#2') +
      job('B').replace('<expression>', '<expression type="random">'),
  ),
  'EXT.INI': fixture('badblue/EXT.INI'),
};
const REQUEST = {
  definitions: ['.', 'other'],
  timezone: 'America/New_York',
  jobs: [{ id: 'code', schedule: '30 2 * mar,nov sun', handler: 'h' }],
};

function storage(value = null) {
  return {
    value,
    writes: 0,
    read() {
      return structuredClone(this.value);
    },
    write(written) {
      this.value = JSON.parse(JSON.stringify(written));
      this.writes++;
    },
  };
}

/** Loads in a new process, which lists each cron job's slots and the parsers that it called. */
const SCRIPT = `
  import { createRequire } from 'node:module';
  const [, root, input] = process.argv;
  const { request, stored, from } = JSON.parse(input);
  const require = createRequire(${JSON.stringify(import.meta.url)});
  const called = new Set();
  for (const [owner, name] of [
    [require('cron-parser').CronExpressionParser, 'parse'],
    [require('fast-xml-parser').XMLValidator, 'validate'],
    [require('encoding-sniffer'), 'decodeBuffer'],
    [Intl, 'DateTimeFormat'],
  ]) {
    const original = owner[name];
    owner[name] = function (...args) {
      called.add(name);
      return original.apply(this, args);
    };
  }
  const { load } = await import(${JSON.stringify(import.meta.resolve('./site.mjs'))});
  const { slots } = await import(${JSON.stringify(import.meta.resolve('../schedule/helpers.mjs'))});
  const { jobs } = await load(root, { ...request, cache: { read: () => stored, write() {} } });
  const found = jobs.map(({ settings: { schedule, timezone } }) =>
    typeof schedule === 'string' ? slots(schedule, timezone ?? request.timezone, from, 10) : null);
  console.log(JSON.stringify({ found, called: [...called].sort() }));`;

function loadInNewProcess(root, stored, from = '2026-01-05') {
  const input = JSON.stringify({ request: REQUEST, stored, from });
  const options = [...process.execArgv, '--input-type=module', '-e', SCRIPT, root, input];
  return JSON.parse(execFileSync(process.execPath, options));
}

test('with a cache, a new process finds the same slots with no parser and no zone data', async (t) => {
  const { load, root } = site(t, FILES);
  const cache = storage();
  await load({ ...REQUEST, cache });
  const { found, called } = loadInNewProcess(root, null);
  assert.deepEqual(called, ['DateTimeFormat', 'decodeBuffer', 'parse', 'validate']);
  assert.deepEqual(loadInNewProcess(root, cache.value), { found, called: [] });
});

test('slots beyond the cached years come from the zone data', async (t) => {
  const { load, root } = site(t, FILES);
  const cache = storage();
  await load({ ...REQUEST, cache });
  const { found } = loadInNewProcess(root, null, '2027-11-01');
  assert.deepEqual(loadInNewProcess(root, cache.value, '2027-11-01').found, found);
});

test('a cache changes no result, and is written only when its content changes', async (t) => {
  const { load } = site(t, FILES);
  const cache = storage();
  const expected = await load(REQUEST);
  assert.deepEqual(await load({ ...REQUEST, cache }), expected);
  assert.deepEqual(await load({ ...REQUEST, cache }), expected);
  await load({ ...REQUEST, cache, now: NOW + 30 * DAY });
  assert.equal(cache.writes, 1);
});

test('a changed file, folder, seed, zone or day gives what no cache gives', async (t) => {
  const { load, write } = site(t, FILES);
  const cache = storage();
  const assertSame = async (loader, changes) => {
    await load({ ...REQUEST, cache });
    const request = { ...REQUEST, ...changes() };
    assert.deepEqual(await loader({ ...request, cache }), await loader(request));
  };
  await assertSame(site(t, FILES).load, () => ({ now: NOW }));
  await assertSame(load, () => ({ seed: 'other' }));
  await assertSame(load, () => write('other/cronjob.xml', data(job('A', '', '0 1 * * *'))));
  await assertSame(load, () => write('other/cronjob.xml', data(job('A', '', '0 2 * * *'))));
  write('other/cronjob.xml', data(job('A', '', '* 2 * 3 0L')));
  await assertSame(load, () => ({ timezone: 'Europe/Berlin' }));
  write('EXT.INI', ini('a=at=10:00 recurs=daily interval=7 dayofweek=M event="run x"'));
  await assertSame(load, () => ({ now: NOW + DAY }));
});

test('a damaged cache counts as none, and is replaced', async (t) => {
  const { load } = site(t, FILES);
  const good = storage();
  const expected = await load({ ...REQUEST, cache: good });
  const altered = JSON.parse(JSON.stringify(good.value).replaceAll('digest', 'dinner'));
  for (const value of [undefined, 7, 'text', [], {}, { json: '{', checksum: 0 }, altered]) {
    const cache = storage(value);
    assert.deepEqual(await load({ ...REQUEST, cache }), expected);
    assert.deepEqual(cache.value, good.value);
  }
});

test('a big file stays out of the cache', async (t) => {
  const description = `<description>${'x'.repeat(2e6)}</description>`;
  const cache = storage();
  const { jobs } = await site(t, { 'cronjobs.xml': data(job('A', description)) }).load({ cache });
  assert.equal(jobs.length, 1);
  assert.ok(JSON.stringify(cache.value).length < 10_000);
});
