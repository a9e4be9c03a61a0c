import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { fileStore } from '../../src/store/file/store.ts';
import { DAY, eventually, latch, MINUTE, scratchSite, statuses } from '../support/site.mjs';
import { inEachWay } from './support.mjs';

async function savedRuns(site) {
  const store = await fileStore(site.stateDir).connect({ id: 'test' });
  return store.savedRuns().finally(() => store.close());
}

inEachWay(
  'a retry gets saved results and the last cursor, and the end drops them',
  async (make) => {
    const site = make(
      `const made = await step('render', () => (note('render'), { html: 'é\\u2028', skipped: undefined }));
    const nothing = await step('void', () => note('void'));
    await step('send', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= 4; row++) {
        if (row === 3 && attempt === 1) throw new RangeError('no answer');
        note('row ' + row);
        await checkpoint(row);
      }
    }).catch((error) => {
      note(error instanceof RangeError);
      throw error;
    });
    note(JSON.stringify([made, nothing === undefined]));`,
      { retries: 1 },
    );
    const cron = await site.run();
    const [failed] = await cron.runs();
    assert.equal(failed.error, 'no answer');
    assert.equal(failed.stepsDone, 2);
    assert.deepEqual(failed.steps.at(-1), { name: 'send', state: 'begun' });
    await cron.close();
    const next = site.start();
    await site.runAt(site.now + MINUTE, next);
    assert.deepEqual(site.notes(), [
      ...['render', 'void', 'row 1', 'row 2', 'true', 'row 3', 'row 4'],
      '[{"html":"é\u2028"},true]',
    ]);
    assert.deepEqual(await statuses(next), ['failed', 'succeeded']);
    assert.deepEqual(await savedRuns(site), []);
  },
);

inEachWay(
  'a sleep suspends the run, unwinds it, and ends on time in another process',
  async (make) => {
    const site = make(
      `try {
      await step('one', () => note('one'));
      progress(1, 2);
      await sleep('pause', '2d');
      await step('two', () => note('two'));
    } finally {
      await setTimeout(40);
      note('finally');
    }`,
    );
    const cron = await site.run();
    const [run] = await cron.runs();
    assert.deepEqual(
      [run.status, run.suspendedBy, run.error, run.willRetry, run.resumesAt, run.progress],
      ['suspended', 'sleep', null, true, new Date(site.now + 2 * DAY), { done: 1, total: 2 }],
    );
    await cron.close();
    const next = site.start();
    await site.runAt(site.now + 2 * DAY - 1, next);
    assert.deepEqual((await next.health()).problems, []);
    assert.deepEqual(site.notes(), ['one', 'finally']);
    await site.runAt(site.now + 1, next);
    assert.deepEqual(site.notes(), ['one', 'finally', 'two', 'finally']);
    const [last] = await next.runs();
    assert.deepEqual([last.status, last.stepsDone, last.progress], ['succeeded', 3, run.progress]);
  },
);

inEachWay('close() suspends a run at its next checkpoint, as often as need be', async (make) => {
  const site = make(
    `await step('rows', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= 4; row++) {
        await gate(row);
        await checkpoint(row);
      }
    });`,
  );
  let { cron } = await site.begin();
  for (const row of [1, 2, 3, 4]) {
    await site.reached(row);
    const closed = cron.close();
    site.open(row);
    await closed;
    cron = site.start();
    void cron.runDue();
  }
  await cron.runDue();
  assert.deepEqual(site.notes(), ['at 1', 'at 2', 'at 3', 'at 4']);
  assert.deepEqual(await statuses(cron), [...Array(4).fill('suspended'), 'succeeded']);
  assert.equal((await cron.runs())[1].suspendedBy, 'stop');
  assert.deepEqual((await cron.health()).problems, []);
});

const CATCHERS = {
  returns: `try { await rows(); } catch { return; }`,
  throws: `try { await rows(); } catch { throw new Error('wrapped'); }`,
  compensates: `try { await rows(); } catch { await step('undo', () => note('undo')); }`,
  'retries for ever': `for (let n = 0; ; n++) try { return await rows(n || ''); } catch {}`,
  'returns from the step': `await rows('', (work) => work.catch(() => 'partial'));`,
  'goes on to the next row': `await rows('', undefined, (saving) => saving.catch(() => {}));`,
};
for (const [name, body] of Object.entries(CATCHERS)) {
  inEachWay(`a pause suspends a handler that catches it and ${name}`, async (make) => {
    const site = make(
      `const same = (promise) => promise;
      const rows = (suffix = '', aroundWork = same, aroundSave = same) =>
        step('rows' + suffix, ({ cursor = 0, checkpoint }) => aroundWork((async () => {
          for (let row = cursor + 1; row <= 4; row++) {
            if (row === 1) await gate('first');
            note('row ' + row);
            await aroundSave(checkpoint(row));
          }
        })()));
      ${body}`,
    );
    const { cron, idle } = await site.begin();
    await site.reached('first');
    await cron.pause();
    site.open('first');
    await idle;
    assert.deepEqual(await statuses(cron), ['suspended']);
    assert.ok(!site.notes().includes('row 3'));
    await cron.resume();
    await eventually(async () => (await statuses(cron)).includes('succeeded'));
    assert.deepEqual(site.notes(), ['at first', 'row 1', 'row 2', 'row 3', 'row 4']);
  });
}

inEachWay('a sleep waits for the steps beside it, and may be inside one', async (make) => {
  const site = make(
    `const long = sleep('long', '2h');
    const paced = step('paced', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= 2; row++) {
        await sleep('before ' + row, '1h');
        note('row ' + row);
        await checkpoint(row);
      }
    });
    await step('slow', () => setTimeout(50).then(() => note('slow')));
    await step('next', () => note('next'));
    await paced;
    await long;`,
  );
  const cron = await site.run();
  assert.deepEqual(site.notes(), ['slow', 'next']);
  await site.runAt(site.now + 60 * MINUTE, cron);
  await site.runAt(site.now + 60 * MINUTE, cron);
  assert.deepEqual(site.notes(), ['slow', 'next', 'row 1', 'row 2']);
  assert.deepEqual(await statuses(cron), ['suspended', 'suspended', 'succeeded']);
});

inEachWay('when one parallel step fails, the other is saved before the retry', async (make) => {
  const site = make(
    `await Promise.all([
      step('slow', () => setTimeout(100).then(() => note('slow'))),
      step('bad', () => { if (attempt === 1) throw new Error('bad'); }),
    ]);`,
    { retries: 1, retryDelay: 0 },
  );
  assert.deepEqual(await statuses(await site.run()), ['failed', 'succeeded']);
  assert.deepEqual(site.notes(), ['slow']);
});

inEachWay('a value that cannot be saved fails the run for good, even if caught', async (make) => {
  const cases = {
    'return { at: new Date() }': /^Step "bad" cannot be saved: result\.at is an instance of Date/,
    'await checkpoint(1n).catch(() => {})': /^Step "bad" cannot be saved: cursor is a bigint/,
    'return "x".repeat(5e6)': /^Step "bad" cannot be saved: result is over the limit of 4194304/,
  };
  for (const [work, message] of Object.entries(cases)) {
    const body = `await step('bad', async ({ checkpoint }) => { ${work} }).catch(() => {});`;
    const runs = await (await make(body, { retries: 2, retryDelay: 0 }).run()).runs();
    assert.deepEqual(
      runs.map(({ status }) => status),
      ['failed'],
    );
    assert.match(runs[0].error, message);
  }
});

inEachWay('a result of some megabytes comes back whole, between lines of output', async (make) => {
  const site = make(
    `log('before');
    const text = await step('big', () => 'ü"'.repeat(900_000));
    log('after');
    await sleep('nap', '1m');
    note(text === 'ü"'.repeat(900_000));`,
  );
  const cron = await site.run();
  assert.equal((await cron.runs())[0].output, 'before\nafter');
  await site.runAt(site.now + MINUTE, cron);
  assert.deepEqual(site.notes(), ['true']);
});

inEachWay('misuse is named', async (make) => {
  const site = make(
    `const calls = [
      () => step('a', () => 1), () => sleep('a', 1), () => step(() => 1), () => step('b'),
      () => sleep('c', 'soon'), () => sleep('d', new Date('x')), () => progress('1', 2),
    ];
    for (const call of calls) try { await call(); } catch (error) { note(error.message); }`,
  );
  await site.run();
  const expected = [
    /"a" is used twice/,
    /step takes a name/,
    /Step "b" needs a function/,
    /Invalid duration of sleep "c"/,
    /Sleep "d" got an invalid Date/,
    /progress takes two numbers/,
  ];
  assert.equal(site.notes().length, expected.length);
  for (const [index, line] of site.notes().entries()) assert.match(line, expected[index]);
});

inEachWay('a step that returns early because it was aborted is not saved as done', async (make) => {
  const site = make(
    `await step('rows', async () => {
      note('at rows');
      while (attempt === 1 && !signal.aborted) await setTimeout(5);
      note(attempt === 1 ? 'partial' : 'whole');
    });`,
  );
  const { cron } = await site.begin();
  await site.reached('rows');
  await cron.close({ timeout: 0 });
  await site.start().runDue();
  assert.equal(site.notes().at(-1), 'whole');
});

inEachWay('a cancel ends a loop at its next checkpoint, and drops what was saved', async (make) => {
  const site = make(
    `await step('rows', async ({ checkpoint }) => {
      for (let row = 1; ; row++) {
        await checkpoint(row);
        if (row === 2) note('at two');
      }
    });`,
  );
  const { cron, idle } = await site.begin();
  await site.reached('two');
  await site.cancel(cron);
  await idle;
  assert.deepEqual(await statuses(cron), ['cancelled']);
  await eventually(async () => (await savedRuns(site)).length === 0);
});

test('on a saturated site, a run that is cancelled while it gives way ends at once', async (t) => {
  const started = latch();
  const rows = ({ step }) =>
    step('rows', async ({ checkpoint }) => {
      for (let row = 1; ; row++) {
        await checkpoint(row);
        started.resolve();
      }
    });
  const cron = scratchSite(t).start({ handlers: { rows } });
  cron.gate.wasVisited = () => true;
  await cron.enqueue({ handler: 'rows', id: 'work' });
  const idle = cron.runDue();
  await started;
  await setImmediate();
  await cron.cancelTask('work');
  await idle;
  assert.deepEqual(await cron.health(), { ok: true, problems: [] });
  assert.deepEqual(await statuses(cron), ['cancelled']);
});

inEachWay('cancelling a sleeping run drops what it saved, and is no failure', async (make) => {
  const site = make(`await sleep('nap', '1h'); note('woke');`);
  const cron = await site.run();
  assert.equal((await savedRuns(site)).length, 1);
  await site.cancel(cron);
  await site.runAt(site.now + DAY, cron);
  assert.deepEqual([site.notes(), await savedRuns(site)], [[], []]);
  assert.deepEqual((await cron.health()).problems, []);
});

inEachWay('another process sees the steps and progress of a running attempt', async (make) => {
  const site = make(
    `await step('one', () => progress(1, 10));
    await step('two', async () => {
      await gate('saved');
      progress(7, 10);
      await gate('told');
    });`,
  );
  const { cron, idle } = await site.begin();
  await site.reached('saved');
  const other = site.start({ guest: true });
  const [seen] = await other.runs();
  assert.deepEqual(
    [seen.status, seen.stepsDone, seen.progress],
    ['running', 1, { done: 1, total: 10 }],
  );
  site.open('saved');
  await eventually(async () => (await cron.runs())[0].progress.done === 7);
  await eventually(async () => (await other.runs())[0].progress.done === 7);
  assert.deepEqual((await other.runs())[0].steps.at(-1), { name: 'two', state: 'begun' });
  site.open('told');
  await idle;
});

inEachWay('a middleware can step and sleep after the handler has failed', async (make) => {
  const site = make(`await step('work', () => { throw new Error('boom'); })`);
  const undone = [];
  const undoing = async ({ step, sleep }, next) => {
    await next().catch(({ message }) => step('undo', () => undone.push(message)));
    await sleep('rest', '1h');
  };
  const { start } = site;
  site.start = () => start().use(undoing);
  const cron = await site.run();
  assert.deepEqual([undone, await statuses(cron)], [['boom'], ['suspended']]);
});

for (const rows of [1, 3]) {
  inEachWay(
    `a nested step that makes ${rows} of the outer step's checkpoints is not cut short`,
    async (make) => {
      const site = make(
        `await step('all', ({ checkpoint }) =>
        step('batch', async () => {
          await gate('batch');
          let sent = 0;
          for (let row = 0; row < ${rows}; row++) await checkpoint(row).then(() => sent++, () => {});
          return sent;
        }).then((sent) => note('sent ' + sent)));`,
        { timeout: '20s' },
      );
      const { cron, idle } = await site.begin();
      await site.reached('batch');
      await cron.pause();
      site.open('batch');
      await idle;
      await cron.resume();
      await cron.runDue();
      assert.deepEqual(await statuses(cron), ['suspended', 'succeeded']);
      assert.equal(site.notes().at(-1), `sent ${rows}`);
    },
  );
}
