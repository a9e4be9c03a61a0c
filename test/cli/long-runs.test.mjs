import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { runProgressLine } from '../../src/cli/progress.ts';
import { DAY } from '../support/site.mjs';
import { CLI, cliSite } from './support.mjs';

/** Its rows go on until the file "go" exists. It then sleeps for `nap`. */
function siteWith(t, nap, schedule = `'0 0 1 1 *'`) {
  const site = cliSite(t);
  site.config(
    `now: () => Date.now() + Number(process.env.AHEAD ?? 0), handlers: { work },
    jobs: [{ id: 'long', schedule: ${schedule}, run: work }]`,
    `import { existsSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    async function work({ step, sleep, progress, log }) {
      await step('first\\x1b[2J\\nFORGED', () => log('first ran'));
      await step('rows', async ({ cursor = 0, checkpoint }) => {
        progress(300, 1200);
        while (!existsSync('go')) await checkpoint(await setTimeout(20, ++cursor));
      });
      await sleep('nap', '${nap}');
    }`,
  );
  return site;
}

describe('long runs', { concurrency: 2 }, () => {
  test('run JOB prints plain lines into a pipe, and waits through a sleep', async (t) => {
    const site = siteWith(t, '50ms');
    const run = site.spawn('run', 'long');
    await run.says(/^Progress: 300 of 1,200 \(25%\), 1 step done, at "rows"\n/m);
    assert.match(await site.text('list'), /long +running .*\n {2}\| Progress: 300 of 1,200/);
    site.write('go', '');
    const { code, stdout, stderr } = await run.ended;
    assert.equal(code, 0);
    assert.match(stdout, /succeeded .*\n {2}\| Progress: .*3 steps done\n$/);
    assert.doesNotMatch(stderr, /\r|sleeps/);
  });

  test('on a terminal, run draws a bar, and Ctrl-C suspends the run at a checkpoint', async (t) => {
    const site = siteWith(t, '50ms');
    const asTerminal = site.write('terminal.cjs', 'process.stderr.isTTY = true;');
    for (const what of ['long', '--due']) {
      const run = site.node(['-r', asTerminal, CLI, 'run', what], { env: { TERM: 'xterm' } });
      await run.says(/\[K\[#{5}-{15}\] 300 of 1,200 \(25%\), 1 step done, at "rows"/);
      run.child.kill('SIGINT');
      assert.equal((await run.ended).code, 130);
      assert.match(run.stdout, /suspended .*Suspended as its process stopped/s);
    }
    assert.match(await site.text('list'), /long +suspended /);
  });

  for (const command of ['run long', 'queue add work --wait']) {
    test(`${command} announces a long sleep, and Ctrl-C leaves the run to the site`, async (t) => {
      const site = siteWith(t, '2d');
      site.write('go', '');
      const run = site.spawn(...command.split(' '), '--json');
      await run.says(/sleeps until [\d :-]+ \(in 2d\).*Ctrl-C leaves the run to the site/);
      run.child.kill('SIGINT');
      assert.equal((await run.ended).code, 130);
      const { status, id } = JSON.parse(run.stdout);
      assert.equal(status, 'suspended');

      const listed = await site.text(...(command === 'run long' ? ['list'] : ['queue', 'list']));
      const logged = await site.text('log', '--steps');
      for (const text of [listed, logged]) {
        assert.match(text, /2 steps done, at "nap"\n.*\| Suspended for a sleep until \d{4}/s);
        assert.doesNotMatch(text, /retried|not before|^FORGED|(?!\n)\p{Cc}/mu);
      }
      assert.match(logged, /Step "first FORGED": done\n.*"rows": done\n.*"nap": sleeping/);

      site.env.AHEAD = 2 * DAY;
      const { runs } = await site.json('run', '--due');
      assert.deepEqual(
        runs.map((ended) => [ended.id, ended.status, ended.output]),
        [[id, 'succeeded', '']],
      );
    });
  }

  test('a run that goes to sleep fails neither run --due nor doctor', async (t) => {
    const site = siteWith(t, '2d', `{ every: '30d' }`);
    site.write('go', '');
    assert.match(await site.text('run', '--due'), /suspended .*1 run; 0 failed/s);
    assert.match(await site.text('list'), /long +sleeping /);
    assert.match(await site.text('doctor'), /No problems/);
    assert.match((await site.failure('run', 'long')).error, /sleeps until/);
    assert.match(await site.text('cancel', 'long'), /long +enabled .* cancelled/);
  });

  test('retry does not fail for a slot whose run has gone to sleep', async (t) => {
    const site = cliSite(t);
    const config = (run) =>
      site.config(`jobs: [{ id: 'a', schedule: { every: '30d' }, catchUp: 'all', run: ${run} }]`);
    config(`() => Promise.reject(new Error('down'))`);
    await site.failure('run', '--due');
    config(`({ sleep }) => sleep('nap', '1h')`);
    assert.match(await site.text('retry', 'a'), /suspended .*goes on at a later trigger/s);
  });
});

test('a bar stays within its line, whatever the run reports', () => {
  const line = (done, total, name = 'a') =>
    runProgressLine({ progress: { done, total }, steps: [{ name, state: 'begun' }] }, 40);
  assert.equal(line(0, 0), '[########] 0 of 0 (100%), at "a"');
  assert.equal(line(9, 4), '[########] 9 of 4 (100%), at "a"');
  assert.equal(line(1, 4, `\x1b[2J\n${'漢'.repeat(99)}`), '[##------] 1 of 4 (25%), at " 漢漢漢漢');
});
