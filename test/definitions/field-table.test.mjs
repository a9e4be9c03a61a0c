// Gives every row of the table a value through each interface that the row names. A new row is
// covered with no change here, unless it has a new type or belongs to an action.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { deserialize } from 'node:v8';
import { FIELDS } from '../../src/definitions/field-table.ts';
import { readJobDocument } from '../../src/definitions/job-document.ts';
import { writeJobDocument } from '../../src/definitions/job-document-writer.ts';
import { parseEdit, parseJob } from '../../src/definitions/job-input.ts';
import { parseTask } from '../../src/definitions/task-input.ts';
import { client } from '../admin/client.mjs';
import { cliSite } from '../cli/support.mjs';
import { at, scratchSite } from '../support/site.mjs';
import { data, job as jobXml, site as xmlSite } from './site.mjs';

const EDIT = [...FIELDS.action, ...FIELDS.settings, ...FIELDS.policy];
const JOB = [...EDIT, ...FIELDS.job];
const TASK = [...FIELDS.action, ...FIELDS.task, ...FIELDS.policy];
const KINDS = FIELDS.action.filter(({ goesWith }) => !goesWith).map(({ key }) => key);

/** `value` is what the API takes. `text` is how it is written, if an interface has no entry. */
const BY_KEY = {
  url: { value: 'http://127.0.0.1/unused' },
  method: { value: 'PUT' },
  headers: { value: { Key: 'k' }, flag: 'Key: k' },
  auth: { value: { username: 'me', password: 'pw' }, flag: 'me:pw' },
  env: { value: { KEY: 'a=b' }, flag: 'KEY=a=b' },
  script: { value: 'a = 1', flag: 'script.txt' },
  language: { value: 'vbscript' },
  capture: { value: '>>out.txt' },
  timezone: { value: 'Asia/Tokyo' },
};
const BY_TYPE = {
  count: () => ({ value: 7 }),
  duration: () => ({ value: '90s' }),
  boolean: (field) => ({ value: !field.default }),
  choice: (field) => ({ value: Object.keys(field.choices).findLast((c) => c !== field.default) }),
  priority: () => ({ value: 'urgent' }),
  json: () => ({ value: { list: [1] } }),
  schedule: () => ({ value: '@yearly' }),
  date: () => ({ value: new Date(at('13:30')), text: '2026-01-05T13:30:00Z', form: '1h' }),
};

function sampleOf(field) {
  const sample = BY_KEY[field.key] ?? BY_TYPE[field.type]?.(field) ?? { value: `my-${field.key}` };
  const { value } = sample;
  const text = sample.text ?? (typeof value === 'object' ? JSON.stringify(value) : String(value));
  return { text, flag: text, form: text, ...sample };
}

/** The fields that each of these cannot go without. They cannot go with `runAt`. */
const NEEDS = { debounce: ['id'], maxWait: ['id', 'debounce'] };

/** The fields that can be given together with this kind of action. */
const fitting = (fields, kind) =>
  fields.filter(({ key, goesWith }) => {
    if (key in NEEDS) return kind === 'handler';
    if (key === 'runAt') return kind !== 'handler';
    if (key === 'isolate') return kind === 'module';
    return KINDS.includes(key) ? key === kind : (goesWith?.includes(kind) ?? true);
  });

const inputOf = (fields) =>
  Object.fromEntries(fields.map((field) => [field.key, sampleOf(field).value]));
const elementsOf = (fields, entry) =>
  fields.map((field) => `<${field[entry]}>${sampleOf(field).text}</${field[entry]}>`).join('');

/** By the method of the cron: its fields, and what it makes of its input. */
const METHODS = {
  schedule: [JOB, (input, root) => parseJob({ id: 'a', schedule: '@daily', ...input }, root)],
  edit: [EDIT, (input, root) => parseEdit(input, root, { type: 'module', path: 'old.js' })],
  enqueue: [TASK, (input, root) => ({ ...parseTask(input, root, 1000), wait: input.wait })],
};

for (const [method, [all, parse]] of Object.entries(METHODS)) {
  test(`each field changes what ${method} stores, and refuses a value of no type`, () => {
    for (const field of all) {
      const { key, goesWith = [KINDS.includes(key) ? key : 'module'] } = field;
      const rest = inputOf(
        all.filter((other) => other.key === goesWith[0] || NEEDS[key]?.includes(other.key)),
      );
      const parsed = (value) => parse({ ...rest, [key]: value }, '/site');
      const other = KINDS.includes(key) ? `${sampleOf(field).value}2` : undefined;
      const without = other || !field.required ? parsed(other) : parse(rest, '/site');
      assert.notDeepEqual(parsed(sampleOf(field).value), without, key);
      assert.throws(() => parsed(Symbol()), new RegExp(key, 'i'), key);
    }
  });
}

test('cronjobs.xml takes each field that names an element', async (t) => {
  const fields = JOB.filter(({ wcf }) => wcf);
  const site = xmlSite(t, { 'cronjobs.xml': data(jobXml('A', elementsOf(fields, 'wcf'))) });
  const { jobs, problems } = await site.load();
  assert.deepEqual(problems, []);
  const expected = METHODS.schedule[1]({ ...inputOf(fields), module: 'a.js' }, site.root);
  for (const { storedAs } of fields) {
    const stored = (job) => ({ ...job, ...job.settings })[storedAs];
    assert.deepEqual(stored(jobs[0]), stored(expected), storedAs);
  }
});

test('a job document takes each field that names an element, and can hold every stored one', async () => {
  const read = (xml) => readJobDocument(Buffer.from(xml), 'job.xml', '/site');
  for (const kind of KINDS) {
    // A debounced task never spills.
    const fields = fitting(TASK, kind).filter(({ key }) => !(key in NEEDS));
    const task = parseTask(inputOf(fields), '/site', 1000);
    const named = fields.filter(({ document }) => document);
    const expected = { task, wait: false, problems: [] };
    assert.deepEqual(await read(`<job>${elementsOf(named, 'document')}</job>`), expected);
    assert.deepEqual(await read(writeJobDocument(task)), expected);
  }
});

describe('the command line takes each field that names a flag', { concurrency: 2 }, () => {
  const COMMANDS = { schedule: ['schedule', 'a'], edit: ['edit', 'a'], enqueue: ['queue', 'add'] };
  const wordsOf = (field) => {
    const [flag] = field.flag[0].split(' ');
    if (field.type !== 'boolean') return [flag, sampleOf(field).flag];
    return sampleOf(field).value ? flag : flag.replace('--', '--no-');
  };
  for (const [method, [all, parse]] of Object.entries(METHODS)) {
    test(COMMANDS[method].join(' '), async (t) => {
      const site = cliSite(t);
      site.write('script.txt', BY_KEY.script.value);
      site.write(
        'visitcron.config.cjs',
        `module.exports = require('visitcron').createCron();
        module.exports.${method} = (...given) => {
          require('node:fs').writeFileSync('given', require('node:v8').serialize(given.at(-1)));
          throw new Error('Recorded');
        };`,
      );
      for (const kind of KINDS) {
        const fields = fitting(all, kind).filter(({ flag }) => flag);
        const { stderr } = await site.cli(...COMMANDS[method], ...fields.flatMap(wordsOf));
        assert.match(stderr, /Recorded/);
        const given = deserialize(readFileSync(join(site.root, 'given')));
        assert.deepEqual(parse(given, site.root), parse(inputOf(fields), site.root));
      }
    });
  }
});

describe('the admin page takes each field that names a control', () => {
  const FORMS = { schedule: 'add', edit: 'edit', enqueue: 'submit' };
  const hasControl = ({ key, form }) => (form ? form.section !== 'readOnly' : KINDS.includes(key));
  for (const [method, [all, parse]] of Object.entries(METHODS)) {
    test(FORMS[method], async (t) => {
      const site = scratchSite(t);
      const cron = site.start({ handlers: { 'my-handler'() {}, old() {} } });
      await cron.schedule({ id: 'a', schedule: '@daily', handler: 'old' });
      const { mock } = t.mock.method(cron, method, async () => ({ id: 'a', added: true }));
      const { send, post } = client(cron, { allowCode: true });
      const page = `?page=${FORMS[method]}&id=a`;
      const { body } = await send(page);
      for (const kind of KINDS) {
        const fields = fitting(all, kind).filter(hasControl);
        const values = { do: method, target: 'a', does: kind, kind: 'cron', cron: '@daily' };
        for (const field of fields) {
          const name = field.form?.name ?? field.key;
          assert.ok(body.includes(`id="f-${name}" name="${name}"`), name);
          values[name] = sampleOf(field).form;
        }
        const { status, text } = await post(values, page);
        assert.equal(status, 303, text);
        const given = mock.calls.at(-1).arguments.at(-1);
        assert.deepEqual(parse(given, site.root), parse(inputOf(fields), site.root));
      }
    });
  }

  test("and a job's page shows each setting", async (t) => {
    const cron = scratchSite(t).start();
    const fields = fitting(JOB, 'module').filter(({ key }) => key !== 'runOnInstall');
    const { id } = await cron.schedule(inputOf(fields));
    const { text } = await client(cron).send(`?page=job&id=${id}&reveal=1`);
    const unspaced = (words) => words.replaceAll(' ', '');
    for (const field of [...FIELDS.settings, ...FIELDS.policy].filter(({ form }) => form)) {
      const { text: value } = sampleOf(field);
      const words = { '90s': '1m 30s', true: 'Yes', false: 'No', ...field.choices }[value] ?? value;
      assert.ok(
        unspaced(text).includes(unspaced(field.form.label + words)),
        `${field.key} in ${text}`,
      );
    }
  });
});
