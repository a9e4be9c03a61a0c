// Steps whose promise the handler has dropped. These run in real processes, since the test runner
// takes every unhandled rejection for a failure of its own.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { spawnSite } from '../support/child.mjs';
import { latch, scratchSite } from '../support/site.mjs';

const FAILED = ['failed smtp down'];
const CASES = {
  'in a forEach': [
    `['ada', 'bob'].forEach(async (to) => { await step(to, () => failIn(50)); })`,
    FAILED,
  ],
  'that follows another in a forEach': [
    `[1].forEach(async () => { await step('a', () => 1); await step('b', () => failIn(20)); })`,
    FAILED,
  ],
  'that fails at once': [`step('send', () => { throw new Error('smtp down'); })`, FAILED],
  'that fails before the handler returns': [
    `step('send', () => failIn(0)); await delay(200)`,
    FAILED,
  ],
  'that is caught': [`step('send', () => failIn(50)).catch(() => {})`, ['succeeded null']],
  'that has lost a race': [
    `await Promise.any([step('slow', () => failIn(100)), step('quick', () => 1)])`,
    ['succeeded null'],
  ],
};
const FORGOTTEN = [
  'failed The handler returned before sleep "pause" had ended. Await the sleep, and any function that calls it',
];
const SLEEPS = {
  'by itself': [`sleep('pause', '1h')`, FORGOTTEN],
  'before a step': [`sleep('pause', '1h'); await step('send', () => delay(20))`, FORGOTTEN],
  'in a forEach': [
    `[1].forEach(async () => { await sleep('pause', '1h'); await step('send', () => 1); })`,
    FORGOTTEN,
  ],
  'in a step': [`await step('outer', () => { sleep('pause', '1h'); })`, FORGOTTEN],
  'that has lost a race': [
    `await Promise.race([sleep('pause', '1h').then(() => 'late'), step('quick', () => 1)])`,
    ['succeeded null'],
  ],
};

async function outcomeOf(t, body, isolate) {
  const site = scratchSite(t);
  const module = site.write(
    'work.mjs',
    `import { setTimeout as delay } from 'node:timers/promises';
    const failIn = async (ms) => { await delay(ms); throw new Error('smtp down'); };
    export default async ({ step, sleep }) => { ${body} };`,
  );
  const run = async ({ start, say, data }) => {
    const cron = start({ logger: { warn() {}, error() {} } });
    const { status, error } = await cron.enqueue({ ...data, wait: true });
    say(`${status} ${error}`);
    await cron.close();
  };
  const child = spawnSite(t, site, run, { module, isolate });
  assert.deepEqual(await child.ended, { code: 0, signal: null, errors: '' });
  return child.lines;
}

function testOutcomes(cases) {
  for (const [name, [body, expected]] of Object.entries(cases)) {
    for (const isolate of [false, true]) {
      test(`${name}${isolate ? ', isolated' : ''}`, async (t) =>
        assert.deepEqual(await outcomeOf(t, body, isolate), expected));
    }
  }
}

describe('a step that nothing awaits', { concurrency: 2 }, () => {
  testOutcomes(CASES);

  test('does not fail the run if the handler catches it later', async (t) => {
    const body = `const late = step('send', () => failIn(0)); await delay(200); await late.catch(() => {})`;
    assert.deepEqual(await outcomeOf(t, body, false), ['succeeded null']);
  });
});

describe('a sleep that nothing awaits', { concurrency: 2 }, () => {
  testOutcomes(SLEEPS);
});

test('a step that is called after its run has succeeded is reported', async (t) => {
  const site = scratchSite(t);
  const fetched = latch();
  const mail = ({ step }) => void fetched.then(() => void step('send', assert.fail));
  const cron = site.start({ handlers: { mail } });
  await cron.enqueue({ handler: 'mail', wait: true });
  fetched.resolve();
  await fetched;
  assert.match(site.logged.join(), /Task "mail" called step "send" after its handler had returned/);
});
