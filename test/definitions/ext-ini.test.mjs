import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileSchedule } from '../../src/schedule/compile.ts';
import { assertProblem, fixture, ids, ini, NOW, site } from './site.mjs';

const definitions = ['EXT.INI'];
const read = (t, content, request) =>
  site(t, { 'EXT.INI': content }).load({ definitions, ...request });
const sample = fixture('badblue/EXT.INI').toString();

function slots({ settings }) {
  const schedule = compileSchedule(settings.schedule, 'UTC', NOW);
  const found = [];
  for (let at = schedule.next(NOW); at !== undefined && found.length < 3; at = schedule.next(at)) {
    found.push(new Date(at).toISOString().slice(0, 16));
  }
  return found.join(' ');
}

test('EXT.INI gives URL and command jobs, with paths from its own folder', async (t) => {
  const { load, path } = site(t, { 'conf/EXT.INI': sample });
  const { jobs, problems } = await load({ definitions: ['conf'], findCode: true });
  assert.deepEqual(problems, []);
  assert.deepEqual(jobs.map(slots), [
    '2026-01-05T23:10 2026-01-06T23:10 2026-01-07T23:10',
    '2026-01-06T04:30 2026-01-20T04:30 2026-02-03T04:30',
    '2026-02-02T09:00 2026-03-02T09:00 2026-04-01T09:00',
    '2031-05-17T12:00',
  ]);
  const [{ action, settings }, backup] = jobs;
  assert.deepEqual(
    [action.url, action.capture, settings.timeout],
    [
      'http://127.0.0.1:8080/report?all=1#top',
      { path: path('conf/report.txt'), append: false },
      30_000,
    ],
  );
  assert.deepEqual(backup.action, {
    type: 'command',
    command: './backup.sh --all',
    cwd: path('conf'),
    capture: { path: path('conf/logs/backup.log'), append: true },
  });
});

for (const [fields, expected] of [
  ['at=9:05 recurstartdate=2026-03-01', '2026-03-01T09:05'],
  ['at=9:05', '2026-01-05T09:05'],
  ['at=2026-2-1 08:00', '2026-02-01T08:00'],
  [
    'at=08:00 recurs=weekly dayofweek=RS instance=0',
    '2026-01-08T08:00 2026-01-11T08:00 2026-01-15T08:00',
  ],
  [
    'at=08:00 recurs=daily recurstartdate=2026-03-01 recurenddate=2026-03-02',
    '2026-03-01T08:00 2026-03-02T08:00',
  ],
  ['at=08:00 recurs=daily recurenddate=2020-01-01', ''],
  ['at=08:00 recurs=monthly dayofmonth=15 occurrences=2', '2026-01-15T08:00 2026-02-15T08:00'],
  [
    'at="2026-01-06 08:00" recurs=weekly interval=2 recurstartdate=2026-01-21 occurrences=2',
    '2026-02-03T08:00 2026-02-17T08:00',
  ],
  [
    'at="2026-01-31 08:00" recurs=monthly recurstartdate=2026-02-01',
    '2026-02-28T08:00 2026-03-31T08:00 2026-04-30T08:00',
  ],
  [
    'at="2026-06-01 08:00" recurs=yearly recurstartdate=2020-01-01',
    '2026-06-01T08:00 2027-06-01T08:00 2028-06-01T08:00',
  ],
]) {
  test(`${fields} has its slots`, async (t) => {
    const { jobs, problems } = await read(t, ini(`a=${fields} event="run x"`));
    const others = problems.filter(({ message }) => !message.includes('runs only once'));
    assert.deepEqual([others, jobs.map(slots)], [[], [expected]]);
  });
}

for (const [event, command, captured] of [
  ['run echo a\\b; echo #c', 'echo a\\b; echo #c', undefined],
  ['run "my tool" -x >> "my log.txt"', '"my tool" -x', 'my log.txt'],
  ['run echo "a > b"', 'echo "a > b"', undefined],
  ['run tool >out 2>&1', 'tool >out 2>&1', undefined],
  ['run tool 2>errors', 'tool 2>errors', undefined],
  ['run tool >/dev/null', 'tool', undefined],
]) {
  test(`the event ${event} is split where it should be`, async (t) => {
    const { load, path } = site(t, {
      'EXT.INI': ini(`a=event="${event}" at=10:00 recurs=daily ; a comment`),
    });
    const [{ action }] = (await load({ definitions })).jobs;
    assert.deepEqual([action.command, action.capture?.path], [command, captured && path(captured)]);
  });
}

test('case, spaces, CRLF and UTF-16 change nothing', async (t) => {
  const { load, write } = site(t, { 'EXT.INI': sample });
  const clean = await load({ definitions });
  const typed = sample
    .replace('[SCHED]', ' [ Sched ] ')
    .replace('scheduling=Yes', 'Scheduling = "yes" ; on')
    .replace('report=at=', 'report = AT = ')
    .replace('daily', 'Daily')
    .replaceAll('\n', ' \r\n');
  write('EXT.INI', Buffer.from(`\uFEFF${typed}`, 'utf16le'));
  const { jobs, problems } = await load({ definitions });
  assert.deepEqual([jobs, problems], [clean.jobs, []]);
});

test('without scheduling=Yes the jobs are disabled, with a warning', async (t) => {
  const result = await read(t, sample.replace('=Yes', '=No'));
  assertProblem(result, 'warning', 2, /scheduling=Yes/);
  assert.deepEqual(
    result.jobs.map(({ enabled }) => enabled),
    [false, false, false, false],
  );
});

const event = 'event="http://me:hunter2@127.0.0.1/"';
for (const [fields, message] of [
  [event, /at is missing/],
  ['at=10:00', /event is missing/],
  [`at=25:00 ${event}`, /at must be/],
  [`at="2026-02-30 10:00" ${event}`, /at must be/],
  ['at=10:00 http://me:hunter2@127.0.0.1/', /at runs into a URL/],
  [`at=10:00 recurs=monthly dayofmonth=32 ${event}`, /dayofmonth.*32/],
  [`at=10:00 recurs=monthly instance=5 dayofweek=M ${event}`, /instance.*5/],
  [`at=10:00 recurs=weekly dayofweek=MX ${event}`, /dayofweek/],
  [`at=10:00 recurs=weekly dayofweek=Sat ${event}`, /dayofweek/],
  [`at=10:00 recurs=daily interval=0 ${event}`, /interval/],
  [
    `at=10:00 recurs=daily recurstartdate=2027-01-01 recurenddate=2026-01-01 ${event}`,
    /recurenddate/,
  ],
  [`at=10:00 recurs=daily http://me:hunter2@127.0.0.1/ ${event}`, /recurs runs into a URL/],
  [`at=10:00 ${event.slice(0, -1)}`, /must end with a quote/],
  [`at=10:00 ${event.replace('http', 'ftp')}`, /event must be/],
  [`at=10:00 ${event.replace('127.0.0.1', '[')}`, /url is not valid/],
  ['at=10:00 event=“run x”', /curly/],
]) {
  test(`${fields} is a located error that shows no password`, async (t) => {
    const result = await read(t, ini(`bad=${fields}\ngood=at=10:00 recurs=daily ${event}`));
    assertProblem(result, 'error', 4, message);
    assert.match(result.problems[0].message, /"bad"/);
    assert.doesNotMatch(JSON.stringify(result.problems), /hunter2/);
    assert.deepEqual(ids(result), ['good']);
  });
}

test('a Windows path is an error, or a warning when code is not looked for', {
  skip: process.platform === 'win32',
}, async (t) => {
  for (const event of ['run c:\\tools\\x.exe', 'run x >logs\\x.txt', 'run x >c:\\x.txt 2>&1']) {
    const content = ini(`a=at=10:00 recurs=daily event="${event}"`);
    assertProblem(await read(t, content), 'warning', 4, /Windows path/);
    const result = await read(t, content, { findCode: true });
    assertProblem(result, 'error', 4, /Windows path/);
    assert.equal(result.jobs[0].action.type, 'missing');
  }
});

test('an empty job, an unknown field and one without effect are warnings', async (t) => {
  assertProblem(await read(t, ini('a=')), 'warning', 4, /"a" is empty/);
  assertProblem(
    await read(t, ini(`a=at="2030-01-01 10:00" recur=daily ${event}`)),
    'warning',
    4,
    /"recurs"/,
  );
  assertProblem(await read(t, ini(`a=at=10:00 interval=2 ${event}`)), 'warning', 4, /runs once/);
});

test('there is no limit of 100 jobs', async (t) => {
  const lines = Array.from(
    { length: 250 },
    (_, n) => `job${n}=at=10:00 recurs=daily event="run x"`,
  );
  assert.equal((await read(t, ini(lines.join('\n')))).jobs.length, 250);
});

test('a time with no date and no recurs is a warning, since it runs only once', async (t) => {
  const result = await read(
    t,
    ini('a=at=21:40 event="run x"\nb=at="2030-01-01 21:40" event="run x"'),
  );
  assert.deepEqual(ids(result), ['a', 'b']);
  assertProblem(result, 'warning', 4, /"a": without recurs it runs only once. Add recurs=daily/);
});
