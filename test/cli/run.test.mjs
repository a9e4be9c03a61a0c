import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { progressLine } from '../../src/cli/progress.ts';
import { at, eventually, MINUTE, notingJob } from '../support/site.mjs';
import { cliSite } from './support.mjs';

/** Due at once. It ends when the file "go" exists, or when it is aborted. */
const SLOW = `jobs: [{ id: 'slow', schedule: { every: '1h' }, async run({ signal }) {
  console.log('began');
  const { existsSync } = await import('node:fs');
  while (!existsSync('go') && !signal.aborted) await new Promise((done) => setTimeout(done, 10));
} }]`;

describe('running', { concurrency: 2 }, () => {
  test('run JOB runs only that job; a failure fails run and doctor', async (t) => {
    const site = cliSite(t);
    site.config(`jobs: [
      { id: 'good', schedule: { every: '1h' }, run() {} },
      { id: 'bad', schedule: { every: '1h' }, run() { throw new Error('boom'); } },
    ]`);
    await site.text('run', 'good');
    assert.match(await site.text('doctor'), /No problems/);
    const { runs } = await site.failure('run', '--due');
    assert.deepEqual(runs.map(({ jobId, status }) => `${jobId} ${status}`).sort(), [
      'bad failed',
      'good succeeded',
    ]);
    assert.match((await site.failure('doctor')).problems[0].message, /"bad" failed.*boom/);
  });

  test('a faulty store or a broken file fails run --due', async (t) => {
    const site = cliSite(t);
    site.config();
    writeFileSync(site.stateDir, 'not a folder');
    assert.match((await site.failure('run', '--due')).error, /ENOTDIR|EEXIST/);
    assert.equal((await site.failure('doctor')).problems[0].kind, 'store');
    const other = cliSite(t);
    other.config();
    other.write('cronjobs.xml', '<data><import>');
    assert.equal((await other.failure('run', '--due')).problems[0].kind, 'definition');
  });

  test('a long catch-up runs whole, with no bar in a pipe', async (t) => {
    const site = cliSite(t);
    await site.start({ jobs: [notingJob('m', '* * * * *', { catchUp: 'all' })] }).ready();
    site.config(
      `now: () => ${at('12:30') + 500 * MINUTE},
      jobs: [{ id: 'm', schedule: '* * * * *', catchUp: 'all', run() { if (++count === 450) throw new Error('late'); } }]`,
      `let count = 0; process.on('exit', () => console.error('ran', count));`,
    );
    const { code, stdout, stderr } = await site.cli('run', '--due');
    assert.equal(code, 1);
    assert.match(stdout, /More runs followed.*1 failed/);
    assert.match(stderr, /^Store: .*\n.*late\nran 500\n$/);
    assert.equal(
      progressLine(1000, 4000, 2000, 80),
      'Catching up [#####---------------] 25%  1,000 of 4,000 slots, 6s left',
    );
  });

  test('stdout holds JSON alone, and the command ends, whatever the site’s code does', async (t) => {
    const site = cliSite(t);
    site.config(
      `jobs: [{ id: 'loud', schedule: '@daily', run() {
        writeSync(1, 'raw ');
        execSync('echo inherited', { stdio: 'inherit' });
      } }]`,
      `import { writeSync } from 'node:fs'; import { execSync } from 'node:child_process';
      (await import('node:net')).createServer().listen(0, '127.0.0.1');
      console.log('config');`,
    );
    const { stdout, stderr } = await site.cli('run', 'loud', '--json');
    assert.equal(JSON.parse(stdout).status, 'succeeded');
    assert.match(stderr, /config\n.*\nraw inherited/);
  });

  test('no text of a job controls the terminal or starts a row', async (t) => {
    const site = cliSite(t);
    const evil = 'a\x1b[2J\x1b]0;t\x07\rb\x9b\u202e\u2028\x08\nFORGED row';
    site.config(
      `jobs: [{ id: 'x', description: evil, schedule: { every: '1h' }, run({ log }) {
        log(evil); console.log(evil.split('\\n')[0]); throw new Error(evil);
      } }]`,
      `const evil = ${JSON.stringify(evil)};`,
    );
    for (const args of [
      ['run', '--due'],
      ['list'],
      ['log'],
      ['doctor'],
      ['log', '--json'],
      ['enable', evil],
    ]) {
      const { stdout, stderr } = await site.cli(...args);
      assert.match(stdout + stderr, /FORGED/);
      assert.doesNotMatch(stdout + stderr, /^FORGED|(?!\n)[\p{Cc}\u202e\u2028]/mu);
    }
  });

  test('Ctrl-C lets a run end', async (t) => {
    const site = cliSite(t);
    site.config(SLOW);
    const work = site.spawn('work', '--json');
    await work.says(/began/);
    work.child.kill('SIGINT');
    await work.says(/Stopping/);
    site.write('go', '');
    assert.equal((await work.ended).code, 0);
    assert.equal(JSON.parse(work.stdout).status, 'succeeded');
  });

  test('a second Ctrl-C aborts it', async (t) => {
    const site = cliSite(t);
    site.config(SLOW);
    const run = site.spawn('run', '--due');
    await run.says(/began/);
    await eventually(() => /Aborting/.test(run.stderr) || !run.child.kill('SIGINT'));
    assert.equal((await run.ended).code, 130);
    assert.match(run.stdout, /interrupted .* slow/);
  });

  test('cancel aborts a run in another process, and killing work --json ends it', async (t) => {
    const site = cliSite(t);
    site.config(SLOW);
    const work = site.spawn('work', '--json');
    await work.says(/began/);
    await site.text('cancel', 'slow');
    await work.says(/"status":"cancelled"/);
    work.child.kill('SIGKILL');
    // Its stderr closes only when no process holds it.
    await work.ended;
  });
});
