import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { hasChanged } from '../../src/definitions/watched.ts';
import { assertProblem, data, fixture, ids, ini, job, site } from './site.mjs';

const run = () => {};
const gallery = (folder) => ({
  [`${folder}/package.xml`]: fixture('package/package.xml'),
  [`${folder}/acp/cronjob.xml`]: fixture('package/acp/cronjob.xml'),
});
const blog = {
  'node_modules/@acme/blog/package.json': '{ "name": "@acme/blog", "cronjobs": "cronjobs.xml" }',
  'node_modules/@acme/blog/cronjobs.xml': data(job('Feed')),
};

test('by default the root gives its XML files, and no dependency or EXT.INI', async (t) => {
  const files = { ...blog, 'CronJobs.xml': data(job('A')), 'cronjob.xml': data(job('B')) };
  const { load } = site(t, { ...files, 'EXT.INI': ini('c=at=10:00 recurs=daily event="run x"') });
  const result = await load({ jobs: [{ id: '__proto__', schedule: '@daily', run }] });
  assert.deepEqual([ids(result), result.problems], [['A', 'B', '__proto__'], []]);
  assert.deepEqual(ids(await load({ definitions: ['.'] })), ['A', 'c', 'B']);
  assert.deepEqual(ids(await load({ definitions: [] })), []);
});

test('packages declare their files, and name their jobs', async (t) => {
  const { load } = site(t, {
    ...blog,
    ...gallery('plugins/gallery'),
    ...gallery('node_modules/photos'),
    'old/package.xml':
      '<package name="old"><instructions type="install"><cronjobs>c.xml</cronjobs></instructions></package>',
    'old/c.xml': data(job('C')),
    'new/package.xml':
      '<package name="new"><instructions type="install"><instruction type="cronjob"/></instructions></package>',
    'new/cronjob.xml': data(job('D')),
  });
  const result = await load({
    definitions: ['plugins/gallery', 'old/package.xml', 'new'],
    packages: ['@acme/blog', 'photos'],
  });
  assert.deepEqual(result.problems, []);
  assert.deepEqual(ids(result), [
    'com.example.gallery/ThumbnailCronjob',
    'old/C',
    'new/D',
    '@acme/blog/Feed',
    'photos/ThumbnailCronjob',
  ]);
});

test('a file reached in two ways is loaded once', async (t) => {
  const { load, path } = site(t, blog);
  symlinkSync(path('node_modules/@acme/blog/cronjobs.xml'), path('cronjobs.xml'));
  const result = await load({ packages: ['@acme/blog', '@acme/blog'] });
  assert.deepEqual([ids(result), result.problems], [['@acme/blog/Feed'], []]);
});

test('what was named but is not there is an error', async (t) => {
  const { load } = site(t, {
    'node_modules/plain/package.json': '{}',
    'node_modules/lost/package.json': '{\n"cronjobs": "gone.xml" }',
    'node_modules/sly/package.json': '{ "cronjobs": "../../cronjobs.xml" }',
  });
  assertProblem(await load({ definitions: ['none.xml'] }), 'error', undefined, /does not exist/);
  assertProblem(
    await load({ packages: ['absent-from-here'] }),
    'error',
    undefined,
    /not installed/,
  );
  assertProblem(await load({ packages: ['plain'] }), 'error', 1, /declares no jobs/);
  assertProblem(await load({ packages: ['lost'] }), 'error', 2, /gone\.xml does not exist/);
  assertProblem(await load({ packages: ['sly'] }), 'error', 1, /leads out/);
});

test('a handler is found in handlers, or else as a module that is not imported', async (t) => {
  const { load, path } = site(t, {
    ...blog,
    'cronjobs.xml': data(job('A') + job('B') + job('C')),
    'lib/system/cronjob/A.js': '',
    'lib/system/cronjob/B.mjs': 'throw new Error()',
    'lib/system/cronjob/C.class.js': '',
  });
  const { jobs } = await load({
    findCode: true,
    packages: ['@acme/blog'],
    handlers: { A: run, '@acme/blog/Feed': run },
  });
  assert.deepEqual(
    jobs.map(({ action }) => action),
    [
      { type: 'handler', name: 'A' },
      { type: 'module', path: path('lib/system/cronjob/B.mjs') },
      { type: 'module', path: path('lib/system/cronjob/C.class.js') },
      { type: 'handler', name: '@acme/blog/Feed' },
    ],
  );
});

test('a job without its handler is listed as missing until the handler appears', async (t) => {
  const { load, write } = site(t, { 'cronjobs.xml': data(job('toString')) });
  const previous = await load({ findCode: true });
  assertProblem(previous, 'error', 3, /toString\.js/);
  assert.deepEqual(
    [previous.jobs[0].action.type, previous.problems[0].kind, previous.problems[0].jobId],
    ['missing', 'handler', 'toString'],
  );
  assert.equal(hasChanged(previous.watched), false);
  write('lib/system/cronjob/toString.cjs', '');
  assert.equal(hasChanged(previous.watched), true);
  const { jobs, problems } = await load({ findCode: true, previous });
  assert.deepEqual([jobs[0].action.type, problems], ['module', []]);
});

test("a package's handler may not be a link that leads out of it", async (t) => {
  const { load, path, write } = site(t, { ...blog, 'system/cronjob/Feed.js': '' });
  write('elsewhere/system/cronjob/Feed.js', '');
  symlinkSync(path('elsewhere'), path('node_modules/@acme/blog/lib'));
  assertProblem(await load({ findCode: true, packages: ['@acme/blog'] }), 'error', 3, /leads out/);
});

test('isolate refuses a class that is found in handlers', async (t) => {
  const { load } = site(t, { 'cronjobs.xml': data(job('A', '<isolate>1</isolate>')) });
  assertProblem(
    await load({ findCode: true, handlers: { A: run } }),
    'error',
    3,
    /isolate needs a module/,
  );
});

test('a bad job in code stops no other', async (t) => {
  const schedule = '@daily';
  const jobs = [
    null,
    { id: 'late', schedule: '61 * * * *', run },
    { id: 'a', schedule, run },
    { id: 'a', schedule, run },
    { id: 'h', schedule, handler: 'sendMial' },
    { id: 'm', schedule, module: 'none.js' },
  ];
  const result = await site(t).load({ jobs, handlers: { sendMail: run }, findCode: true });
  assert.deepEqual(
    result.jobs.map(({ id, action }) => `${id} ${action.type}`),
    ['a function', 'h missing', 'm missing'],
  );
  const messages = [/jobs\[0\]/, /"late".*61/, /same id/, /Did you mean "sendMail"/, /none\.js/];
  assert.equal(result.problems.length, messages.length);
  for (const [index, message] of messages.entries())
    assert.match(result.problems[index].message, message);
});

test('the last good jobs stay while their file or entry is broken', async (t) => {
  const { load, write } = site(t, {
    'cronjobs.xml': data([job('A'), job('B'), job('C')].join('\n')),
  });
  let previous = await load();
  for (const [content, expected, problems] of [
    ['<data><import>', ['A', 'B', 'C'], 1],
    ['', ['A', 'B', 'C'], 1],
    [data(`${job('A', '', '99 * * * *')}\n${job('B')}`), ['A', 'B'], 1],
    [data(`${job('A')}\n<cronjob/>`), ['A', 'B'], 1],
    [data(job('A')), ['A'], 0],
  ]) {
    write('cronjobs.xml', content);
    previous = await load({ previous: JSON.parse(JSON.stringify(previous)) });
    assert.deepEqual([ids(previous), previous.problems.length], [expected, problems]);
    assert.equal(previous.jobs[0].settings.schedule, '@daily');
  }
});

test("a broken manifest keeps its package's jobs under their ids", async (t) => {
  const { load, write } = site(t, { ...blog, ...gallery('g') });
  const request = { definitions: ['g'], packages: ['@acme/blog'] };
  const previous = await load(request);
  write('g/package.xml', '<package');
  write('node_modules/@acme/blog/package.json', '{ "name"');
  const result = await load({ ...request, previous });
  assert.deepEqual([result.jobs, result.problems.length], [previous.jobs, 2]);
});

test('a file deletes jobs of its own package only', async (t) => {
  const names = ['A', 'code', '@acme/blog/Feed']
    .map((name) => `<cronjob name="${name}"/>`)
    .join('');
  const { load } = site(t, {
    ...blog,
    '1.xml': data(job('A') + job('B')),
    '2.xml': data('', `<delete>${names}</delete>`),
  });
  const result = await load({
    definitions: ['1.xml', '2.xml'],
    packages: ['@acme/blog'],
    jobs: [{ id: 'code', schedule: '@daily', run }],
  });
  assert.deepEqual([ids(result), result.deleted], [['B', '@acme/blog/Feed', 'code'], ['A']]);
});

test('a change is seen when it could alter the jobs, and only then', async (t) => {
  const { load, write, path } = site(t);
  for (const [change, expected] of [
    [() => write('access.log', 'x'), false],
    [() => write('cronjobs.xml', data(job('A'))), true],
    [() => write('cronjobs.xml', data(job('Other'))), true],
    [() => write('node_modules/late/package.json', '{}'), true],
    [() => write('node_modules/late/package.json', '{ "cronjobs": "jobs.xml" }'), true],
    [() => write('node_modules/late/jobs.xml', data('')), true],
    [() => rmSync(path('cronjobs.xml')), true],
  ]) {
    const watched = JSON.parse(JSON.stringify((await load({ packages: ['late'] })).watched));
    assert.equal(hasChanged(watched), false);
    change();
    assert.equal(hasChanged(watched), expected, String(change));
  }
});

test('thousands of missing handlers need few watched paths, and let other work run', async (t) => {
  const jobs = Array.from({ length: 3000 }, (_, n) => job(`J${n}`)).join('\n');
  const { load, write } = site(t, { 'cronjobs.xml': data(jobs) });
  let served = false;
  setImmediate(() => {
    served = true;
  });
  const { watched } = await load({ findCode: true });
  assert.ok(served);
  assert.ok(Object.keys(watched).length < 25);
  write('lib/system/cronjob/J2999.js', '');
  assert.equal(hasChanged(watched), true);
});

test('a delete by class takes the named jobs of that very class', async (t) => {
  const named = (name, type) => job(type).replace('<cronjob>', `<cronjob name="${name}">`);
  const { load, write } = site(t, {
    '1.xml': data(named('a', 'Old') + named('b', 'more\\Old') + named('c', 'Old')),
    '2.xml': data(''),
  });
  const definitions = ['1.xml', '2.xml'];
  const previous = await load({ definitions });
  write('1.xml', data(named('a', 'Old') + named('b', 'more\\Old') + named('c', 'New')));
  write('2.xml', data(named('d', 'Old'), `<delete>${job('OLD').replace('wcf', '\\wcf')}</delete>`));
  const result = await load({ definitions, previous });
  assert.deepEqual(ids(result), ['b', 'c', 'd']);
  assert.ok(result.deleted.includes('a'));
});
