import assert from 'node:assert/strict';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';
import { assertProblem, data, fixture, ids, job, site } from './site.mjs';

const read = (t, content, request) => site(t, { 'cronjobs.xml': content }).load(request);
const classic = fixture('wcf/cronjobs.xml').toString();

test('a 1.x file gives jobs that are locked unless it says otherwise', async (t) => {
  const { load, path } = site(t, { 'cronjobs.xml': classic });
  const { jobs, problems } = await load();
  assert.deepEqual(problems, []);
  assert.deepEqual(jobs[0], {
    id: 'HourlyCountCronjob',
    formerly: [],
    settings: {
      schedule: '05 * * * *',
      timezone: null,
      descriptions: { '': 'Zählt die Besuche & die Beiträge' },
      catchUp: 'all',
      maxCatchUp: null,
      timeout: 3_600_000,
      retries: 0,
      retryDelay: 60_000,
      retryInterrupted: true,
      isolate: false,
      priority: 2,
    },
    action: { type: 'module', path: path('lib/system/cronjob/HourlyCountCronjob.js') },
    enabled: true,
    canBeEdited: true,
    canBeDisabled: false,
    runOnInstall: false,
    options: [],
    package: null,
    handler: 'lib/system/cronjob/HourlyCountCronjob.class.php',
    source: { file: path('cronjobs.xml'), line: 5 },
  });
  const { id, enabled, canBeEdited, canBeDisabled, settings } = jobs[1];
  assert.deepEqual(
    [id, enabled, canBeEdited, canBeDisabled, settings.schedule, settings.catchUp],
    ['digest', false, false, false, '0,30 8-17 * * mon-fri', 'once'],
  );
});

test('a Suite file gives names, languages, options and deletions', async (t) => {
  const { jobs, problems, deleted } = await read(t, fixture('wcf/cronjob.xml'));
  const [{ id, settings, options, canBeEdited }, rates] = jobs;
  assert.deepEqual(problems, []);
  assert.deepEqual(
    [id, options, canBeEdited],
    ['com.example.shop.invoices', ['module_shop', 'module_billing'], true],
  );
  assert.deepEqual(settings.descriptions, {
    '': 'Sends <new> invoices',
    de: 'Verschickt fällige Rechnungen',
  });
  assert.deepEqual(
    [settings.timezone, settings.timeout, settings.retries, settings.isolate],
    ['Europe/Berlin', 600_000, 2, true],
  );
  assert.equal(rates.enabled, false);
  assert.deepEqual(deleted, ['com.example.shop.faxes']);
});

const utf16 = Buffer.from(`\uFEFF${classic.replace('UTF-8', 'UTF-16')}`, 'utf16le');
for (const [how, content] of Object.entries({
  'a BOM and CRLF': `\uFEFF${classic.replaceAll('\n', '\r\n')}`,
  'lone carriage returns': classic.replaceAll('\n', '\r'),
  'UTF-16': utf16,
  'big-endian UTF-16': Buffer.from(utf16).swap16(),
  'a declared ISO-8859-1': Buffer.from(classic.replace('UTF-8', 'ISO-8859-1'), 'latin1'),
  'character references': classic.replace('ä', '&#228;').replace('ä', '&#xE4;'),
  'upper-case names': classic.replace(/<\/?[a-z]+>/g, (tag) => tag.toUpperCase()),
  'a namespace prefix': classic.replace(/<(\/?)([a-z]+)>/g, '<$1w:$2>'),
  'stray spaces': ` ${classic.replace('>05<', '> 05\u00a0<').replace('0,30', '0, 30')}`,
  'comments and CDATA': classic.replace('>05<', '>0<!-- <x> --><![CDATA[5]]><'),
  'words for flags': classic.replace('>1<', '>Yes<').replace('>0<', '>FALSE<'),
  'a DOCTYPE with a subset': classic.replace('.dtd">', '.dtd" [<!ENTITY a "b>c">]>'),
})) {
  test(`a file with ${how} reads like a clean one`, async (t) => {
    const { load, write } = site(t, { 'cronjobs.xml': classic });
    const clean = await load();
    write('cronjobs.xml', content);
    const { jobs, problems } = await load();
    assert.deepEqual({ jobs, problems }, { jobs: clean.jobs, problems: [] });
  });
}

for (const [right, wrong, line, message] of [
  ['<startminute>05</startminute>', '', 5, /HourlyCountCronjob.*<startminute> is missing/],
  ['>05<', '><', 8, /<startminute> is missing or empty/],
  ['>05<', '>0 5<', 8, /<startminute> has a space/],
  ['<starthour>*', '<starthour>24', 9, /<starthour>.*24/],
  ['<execmultiple>1', '<execmultiple>2', 13, /execmultiple must be 1 or 0/],
  ['<execmultiple>', '<startdow>1</startdow><execmultiple>', 13, /<startdow> is given twice/],
  ['<execmultiple>', '<expression>@daily</expression><execmultiple>', 8, /not both/],
  ['<execmultiple>', '<timezone>Mars/Base</timezone><execmultiple>', 13, /Mars\/Base/],
  ['<execmultiple>', '<timeout>soon</timeout><execmultiple>', 13, /timeout/],
  [
    'lib/system/cronjob/HourlyCountCronjob.class.php',
    '',
    5,
    /<classpath> or <classname> is missing/,
  ],
  ['lib/system', '../system', 6, /leads out of its package/],
  ['lib/system', '/etc', 6, /leads out of its package/],
  ['lib/system', 'C:\\site', 6, /leads out of its package/],
  ['<cronjob>', `<cronjob name="${'n'.repeat(201)}">`, 5, /at most 200/],
  ['<cronjob>', '<cronjob name="a&#10;b">', 5, /control characters/],
]) {
  test(`${message} is located, and stops no other job`, async (t) => {
    const result = await read(t, classic.replace(right, wrong));
    assertProblem(result, 'error', line, message);
    assert.deepEqual(ids(result), ['digest']);
  });
}

for (const [content, line, message] of [
  ['', 1, /empty/],
  [classic.slice(0, classic.indexOf('</cronjob>') + 11), 16, /ends before <\/import>/],
  [classic.replace('&amp;', '&'), 7, /&amp;/],
  [classic.replace('&amp;', '&auml;'), 7, /&auml;/],
  [
    classic.replace('</starthour>', '</startdom>'),
    9,
    /'starthour' \(opened in line 9\).*'startdom'/,
  ],
  [`${classic}<data/>`, 28, /second root/],
  [classic.replace('<starthour>', '<!--'), 9, /comment is not closed/],
  [classic.replace('<starthour>', '<starthour><![CDATA['), 9, /CDATA section is not closed/],
  [classic.replace('&amp;', '<'), 7, /&lt;/],
  [classic.slice(0, classic.indexOf('<starthour>') + 5), 9, /ends inside a tag/],
  ['\nPK\u0003', 2, /outside the root/],
  [data('<cronjob name="a/>\n<cronjob name=b"/>'), 3, /Close its quotes/],
  [data(`<!- old ->\n${job('A')}`), 3, /tag is not complete/],
  ['<html></html>', 1, /root element must be/],
  [`<data>\n${job('A')}</data>`, 2, /belongs inside <import>/],
]) {
  test(`a file is refused with ${message}`, async (t) => {
    const result = await read(t, content);
    assertProblem(result, 'error', line, message);
    assert.deepEqual(result.jobs, []);
  });
}

test('no cut-off upload passes for a whole file', async (t) => {
  const { load, write } = site(t);
  const whole = fixture('wcf/cronjob.xml');
  for (let length = 0; length < whole.length - 1; length += 3) {
    write('cronjob.xml', whole.subarray(0, length));
    const { jobs, problems } = await load();
    assert.deepEqual([jobs, problems[0].level], [[], 'error'], `at ${length} bytes`);
  }
});

test('an unknown element is a warning with the likely spelling', async (t) => {
  const result = await read(t, data(job('A', '\n<execmultible>1</execmultible>')));
  assertProblem(result, 'warning', 4, /Did you mean "execmultiple"/);
  assert.deepEqual(ids(result), ['A']);
});

test('an undeclared ISO-8859-1 is reported', async (t) => {
  assertProblem(await read(t, Buffer.from(classic, 'latin1')), 'warning', 7, /UTF-8/);
});

test('a random time is fixed by the site and the job', async (t) => {
  const jobs = Array.from({ length: 200 }, (_, n) => job(`J${n}`, '', '@monthly')).join('');
  const { load } = site(t, {
    'cronjob.xml': data(jobs.replaceAll('<expression>', '<expression type="random">')),
  });
  const times = async (seed) =>
    (await load({ seed })).jobs.map(({ settings }) => settings.schedule);
  const first = await times('a');
  assert.deepEqual(await times('a'), first);
  assert.notDeepEqual(await times('b'), first);
  const days = first.map((time) => Number(time.split(' ')[2]));
  assert.deepEqual([Math.min(...days), Math.max(...days)], [1, 28]);
});

test('unnamed jobs of one class are told apart by schedule, not position', async (t) => {
  const [early, late] = [job('R', '', '0 6 * * *'), job('R', '', '0 18 * * *')];
  const result = await read(t, data(early + late));
  assert.equal(new Set(ids(result)).size, 2);
  assert.match(result.problems[0].message, /Name it/);
  assert.deepEqual(ids(await read(t, data(late + early))), ids(result).reverse());
  assert.deepEqual(ids(await read(t, data(early + job('R', '', '0 99 * * *')))), [ids(result)[0]]);
});

test('a deleted job that the same file imports stays', async (t) => {
  const result = await read(
    t,
    data(
      job('A'),
      `<delete>${job('A')}<cronjob><classpath>B.class.php</classpath></cronjob></delete>`,
    ),
  );
  assert.deepEqual(ids(result), ['A']);
  assert.deepEqual([result.deleted.includes('A'), result.deleted.includes('B')], [false, true]);
});

test('lines and text stay right across a long file', async (t) => {
  const words = 'a &amp; b '.repeat(9000);
  const many = Array.from({ length: 1500 }, (_, n) => job(`J${n}`)).join('\n');
  const result = await read(
    t,
    data(`${many}\n${job('Last', `<description>${words}</description>\n<oops/>`)}`),
  );
  assertProblem(result, 'warning', 1504, /oops/);
  assert.deepEqual(
    result.jobs.map(({ source }) => source.line),
    Array.from({ length: 1501 }, (_, n) => n + 3),
  );
  assert.equal(result.jobs[1500].settings.descriptions[''], 'a & b '.repeat(9000).trim());
});

test('a line of a crontab in <expression> is named as one, without its command', async (t) => {
  const site = scratchSite(t);
  const expression = '<expression>0 5 * * * /usr/bin/backup --key=hunter2</expression>';
  site.write(
    'cronjobs.xml',
    `<data><import><cronjob><classname>A</classname>${expression}</cronjob></import></data>`,
  );
  const { message } = await site
    .start()
    .ready()
    .catch((error) => error);
  assert.match(message, /line of a crontab.*Write "0 5 \* \* \*"/);
  assert.doesNotMatch(message, /hunter2/);
});
