import assert from 'node:assert/strict';
import { ALL, becomes, end, NOW, newJob, run, task } from './samples.js';
import { add, type Cases, claimOne, finish, follow, write } from './scene.js';

const notes = { scheduledAt: NOW, error: 'it\'s \0 "bad" ~\ud800~\n' };
const unknown = { fromALaterVersion: { list: [1, null, 'é'] } };

export const noteCases: Cases = {
  async 'an end that gives notes replaces them, and one that gives none keeps them'({ a, b }) {
    await add(a, task('one'));
    await finish(a, end(await claimOne(a), { ...becomes('waiting'), notes }));
    for (const next of [becomes('waiting'), { ...becomes('waiting'), notes: undefined }]) {
      await finish(b, end(await claimOne(b), next));
    }
    const claimed = await claimOne(a);
    assert.deepEqual(claimed.notes, notes);
    await finish(a, end(claimed, { ...becomes('failed'), notes: { error: 'other' } }));
    assert.deepEqual((await b.tasks(ALL))[0]?.notes, { error: 'other' });
  },

  async 'notes are restored, outlast a retry, and go with a task that is replaced'({ a, b }) {
    const failed = ['retried', 'replaced'].map((id) => task(id, { state: 'failed', notes }));
    await a.restore({ tasks: failed });
    assert.deepEqual(await b.tasks(ALL), failed);
    assert.equal(await a.steerTask('retried', { type: 'retry' }), 'failed');
    assert.equal(await a.steerTask('retried', { type: 'retry' }), 'waiting');
    await add(a, task('replaced'));
    assert.deepEqual(await b.tasks(ALL), [task('retried', { notes }), task('replaced')]);
  },

  async 'fields that a store does not know are kept on jobs, tasks and runs'({ a, b }) {
    const record = { ...run('r', 'job'), ...unknown };
    const { id, scheduledAt, dueAt, startedAt, attempt, trigger, caughtUp } = record;
    const counts = { attempt, failures: 0, interruptions: 0 };
    const open = { id, scheduledAt, dueAt, startedAt, trigger, caughtUp, ...counts, ...unknown };
    const progress = { cursor: NOW, run: open, ...unknown };
    await write(a, newJob('job', { progress, runs: [record] }));
    assert.deepEqual((await follow(b)).get('job')?.progress, progress);

    await add(a, { ...task('one'), ...unknown });
    const next = { ...becomes('failed'), setByTheEnd: true };
    const ofTask = { ...record, jobId: null };
    await finish(a, end(await claimOne(a), next, ofTask));
    assert.deepEqual(await b.tasks(ALL), [{ ...task('one'), ...unknown, ...next, attempt: 1 }]);
    assert.deepEqual(await b.runs(ALL), [ofTask, record]);
  },
};
