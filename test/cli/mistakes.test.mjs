import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CLI, cliSite } from './support.mjs';

const xml = (extra) =>
  `<data><import><cronjob name="a"><classpath>a.js</classpath><expression>0 9 * * *</expression>${extra}</cronjob></import></data>`;

function xmlSite(t, extra, config = '') {
  const site = cliSite(t);
  site.config(config);
  site.write('a.js', 'module.exports = () => {}');
  site.write('cronjobs.xml', xml(extra));
  return site;
}

test('a flag that takes one value is refused when it is repeated', async (t) => {
  const site = xmlSite(t, '');
  await site.text('queue', 'add', 'a', '--arg', '1', '--arg', '2');
  for (const line of [
    'queue cancel --handler b --handler a',
    'log -n 1 --limit=2',
    '--root . list --root .',
  ]) {
    const { code, stderr } = await site.node([CLI, ...line.split(' ')]).ended;
    assert.notEqual(code, 0);
    assert.match(stderr, /--\w+ takes one value/);
  }
});

test('check shows a job as disabled unless one of its options is on', async (t) => {
  for (const [config, enabled] of [
    ['', false],
    [`options: ['MAIL']`, true],
  ]) {
    const { jobs } = await xmlSite(t, '<options>mail,news</options>', config).json('check');
    assert.equal(jobs[0].enabled, enabled);
  }
});

test('what was written for a job in code is given its name in XML', async (t) => {
  const site = xmlSite(t, '<catchUp>all</catchUp><enabled>0</enabled>');
  const [first, second] = (await site.json('check')).problems;
  assert.match(first.message, /<execmultiple>/);
  assert.match(second.message, /<active>/);
  assert.match((await site.node([CLI, 'disable', 'a']).ended).stderr, /<canbedisabled>1</);
});

test('an interval of a few milliseconds, given with no unit, gets a warning', async (t) => {
  const job = (id, every) => `{ id: '${id}', schedule: { every: ${every} }, run() {} }`;
  const site = xmlSite(t, '', `jobs: [${job('b', 5)}, ${job('c', '"5ms"')}, ${job('d', 5000)}]`);
  const { problems } = await site.json('check');
  assert.equal(problems.length, 1);
  assert.match(problems[0].message, /Job "b".*every 5 milliseconds.*'5s'/);
  assert.match((await site.node([CLI, 'next', '{"every":5}']).ended).stderr, /milliseconds/);
});
