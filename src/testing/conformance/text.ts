import assert from 'node:assert/strict';
import { ALL, end, ids, newJob, range, run, setup, task } from './samples.js';
import { add, type Cases, cancel, claim, complete, finish, follow, write } from './scene.js';

/** Names that a careless encoding, collation, query or lookup table would confuse or break on. */
const NAMES = [
  ...['a', 'A', 'a ', ' a', 'ä', 'a\u0308', 'a\0', 'a\0b', '\0', 'a\\u0000', 'a\n', '\u2028'],
  ...['\ud800', '\udc00', '\ufffd', '😀', '😁'],
  ...['1', '01', '1.0', 'null', 'NULL', '__proto__', 'constructor'],
  ...[`'";--`, '\\', '\\\\', '?', '$1', '%', '{a,b}', '../a'],
  ...['x', '\0', '語', '\ud800'].flatMap((unit) => [unit.repeat(255), `${unit.repeat(254)}y`]),
];
const TEXT = NAMES.join('');

export const textCases: Cases = {
  async 'job ids are compared exactly, and any text survives in jobs and runs'({ a, b }) {
    const record = (id: string) => run(id, id, { error: TEXT, output: TEXT, description: TEXT });
    const parts = { setup: setup(TEXT), progress: { cursor: 0 } };
    const jobs = NAMES.map((id) => newJob(id, { ...parts, runs: [record(id)] }));
    const versions = await a.updateJobs(jobs, true);
    const known = await follow(b);
    assert.equal(known.size, NAMES.length);
    for (const [n, id] of NAMES.entries()) {
      const version = versions[n] ?? 0;
      assert.deepEqual(known.get(id), { id, version, ...parts, lastRun: record(id) });
      assert.deepEqual(await b.runs({ ...ALL, jobId: id }), [record(id)]);
      assert.deepEqual(await b.runs({ ...ALL, id }), [record(id)]);
      await write(a, { id, version, remove: true });
    }
    assert.equal((await follow(b, known)).size, 0);
  },

  async 'task ids, groups, kinds and receipts are compared exactly'({ a, b }) {
    const tasks = NAMES.map((id) => task(id, { group: id, kind: id, body: TEXT }));
    const results = await Promise.all(tasks.map((one) => a.enqueue(one, { receipt: one.id })));
    assert.deepEqual(new Set(results), new Set(['added']));
    assert.deepEqual(await b.tasks(ALL), tasks);
    assert.deepEqual((await b.inspect()).waitingKinds.toSorted(), NAMES.toSorted());
    for (const id of NAMES) {
      assert.deepEqual(ids(await claim(b, 9, { kinds: [id] })), [id]);
      assert.equal(await cancel(a, id), 'running');
    }
    assert.deepEqual(ids((await a.poll()).claims).sort(), NAMES.toSorted());
    await complete(b, await b.tasks(ALL));
    assert.deepEqual(ids(await a.runs(ALL)), NAMES.toReversed());
    const forgotten = ['a', '\ud800'];
    await a.forgetReceipts(forgotten);
    for (const id of NAMES) {
      const expected = forgotten.includes(id) ? 'added' : 'duplicate';
      assert.equal(await b.enqueue(task(id), { receipt: id }), expected);
    }
  },

  async 'any text survives in settings and catalogs'({ a, b }) {
    await a.configure({ seed: TEXT, catalog: TEXT }, true);
    await a.renew(TEXT);
    assert.deepEqual((await b.poll()).settings, { seed: TEXT, catalog: TEXT });
    assert.equal((await b.members()).find(({ id }) => id === 'a')?.catalog, TEXT);
  },

  async 'texts of a megabyte survive, also many at once'({ a, b }) {
    const text = 'aé"\\語😀\n'.repeat(80_000);
    const tasks = range(20).map((n) => task(`t${n}`, { body: JSON.stringify(n + text) }));
    await add(a, ...tasks);
    const claimed = await claim(b);
    assert.ok(claimed.length === 20 && claimed.every(({ body }, n) => body === tasks[n]?.body));
    await finish(b, ...claimed.map((one) => end(one, null, run(one.id, null, { output: text }))));
    assert.ok((await a.runs({ limit: 1 }))[0]?.output === text);
    await write(a, newJob('job', { setup: setup(text) }));
    assert.ok((await follow(b)).get('job')?.setup.declared.settings.descriptions[''] === text);
  },
};
