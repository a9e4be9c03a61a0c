// The thread that parses a large document starts from a built file, so these run in real processes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { spawnSite } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';
import { documentOf, writeSpill } from './support.mjs';

async function inSmallHeap(t, site, body) {
  const { NODE_OPTIONS = '' } = process.env;
  process.env.NODE_OPTIONS = `${NODE_OPTIONS} --max-old-space-size=64`;
  const child = spawnSite(t, site, body);
  process.env.NODE_OPTIONS = NODE_OPTIONS;
  const { code, errors } = await child.ended;
  assert.equal(code, 0, errors);
  return child.lines;
}

const listAndDrain = async ({ start, say }) => {
  let ran = 0;
  const handlers = { note: () => void ran++ };
  const cron = start({ handlers, queue: { sizeLimit: 5, pickupDir: 'pickup' } });
  say(`listed ${(await cron.tasks()).length}`);
  await cron.runDue();
  say(`ran ${ran}`);
  await cron.close();
};

test('spilled tasks that together exceed the heap are listed, and run', async (t) => {
  const site = scratchSite(t);
  for (let n = 0; n < 80; n++) writeSpill(site, n, documentOf('x'.repeat(900_000)));
  assert.deepEqual(await inSmallHeap(t, site, listAndDrain), ['listed 80', 'ran 80']);
});

test('a spilled task whose arguments take the most memory still comes back', async (t) => {
  const site = scratchSite(t);
  const producer = site.start({ execute: false, queue: { sizeLimit: 1, pickupDir: 'pickup' } });
  for (const args of [[], Array(340_000).fill({})])
    await producer.enqueue({ handler: 'note', args });
  await producer.close();
  assert.deepEqual(await inSmallHeap(t, site, listAndDrain), ['listed 2', 'ran 2']);
});

test('one batch of files that exceeds the heap is read in parts', async (t) => {
  const site = scratchSite(t);
  // The store keeps only the first of these, since they have one id.
  const script = `<job><id>same</id><script><![CDATA[${'a<b;\n'.repeat(800_000)}]]></script></job>`;
  for (let n = 0; n < 20; n++) site.write(`priority/${n}.xml`, script);
  const take = async ({ start, say }) => {
    const cron = start({ execute: false, queue: { priorityDir: 'priority' } });
    await cron.runDue();
    say(`${(await cron.status()).tasks.waiting} waiting`);
    say(`${(await cron.health()).problems.filter(({ file }) => file).length} problems`);
    await cron.close();
  };
  assert.deepEqual(await inSmallHeap(t, site, take), ['1 waiting', '0 problems']);
});

test('a document that would fill the heap is rejected, and the next one runs', async (t) => {
  const site = scratchSite(t);
  site.write('pickup/a.xml', `<job ${'a="b" '.repeat(1_600_000)}></job>`);
  site.write('pickup/b.xml', documentOf('x'.repeat(100_000)));
  assert.deepEqual(await inSmallHeap(t, site, listAndDrain), ['listed 0', 'ran 1']);
  const note = readFileSync(join(site.root, 'pickup/rejected/a.xml.txt'), 'utf8');
  assert.match(note, /too much memory/);
});

test("the site's own thread neither decodes nor parses a large document", async (t) => {
  const site = scratchSite(t);
  site.write('pickup/good.xml', documentOf('x'.repeat(100_000)));
  site.write('pickup/bad.xml', documentOf('x'.repeat(100_000), '<priority>soon</priority>'));
  const watch = async ({ start, say, require }) => {
    const note = ({ args }) => say(`ran with ${args[0].length}`);
    const cron = start({ handlers: { note }, queue: { pickupDir: 'pickup' } });
    await cron.runDue();
    say(`read here: ${Object.keys(require.cache).some((path) => /sniffer|fast-xml/.test(path))}`);
    await cron.close();
  };
  assert.deepEqual(await inSmallHeap(t, site, watch), ['ran with 100000', 'read here: false']);
  assert.match(readFileSync(join(site.root, 'pickup/rejected/bad.xml.txt'), 'utf8'), /priority/);
});
