// Runs the recipes of docs/guides/monitoring.md as they stand there, on the real SDKs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { SpanStatusCode, trace } from '@opentelemetry/api';
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import * as Sentry from '@sentry/node-core/light';
import { scratchSite } from '../support/site.mjs';

const root = join(import.meta.dirname, '../..');
const page = readFileSync(join(root, 'docs/guides/monitoring.md'), 'utf8');

/** A site with these hourly jobs, to which the recipe under the heading has been applied. */
async function siteWith(t, heading, jobs) {
  const site = scratchSite(t);
  const cron = site.start({ jobs: jobs.map((job) => ({ schedule: '0 * * * *', ...job })) });
  const [, code] = page.split(`\n### ${heading}\n`)[1].match(/```js\n(.*?)```/s);
  symlinkSync(join(root, 'node_modules'), join(site.folder, 'node_modules'));
  globalThis.cron = cron;
  await import(pathToFileURL(site.write('recipe.mjs', code)));
  delete globalThis.cron;
  await cron.ready();
  return Object.assign(site, { cron });
}

const statusOf = async ({ cron }, id) => (await cron.job(id)).lastRun.status;
const hang = ({ signal }) => once(signal, 'abort');

test('OpenTelemetry gets a span for each attempt, with the handler’s spans as children', async (t) => {
  const exporter = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  provider.register();
  t.after(() => provider.shutdown());
  const querying = async ({ jobId }) => {
    await sleep(5);
    trace.getTracer('shop').startSpan(`query of ${jobId}`).end();
  };
  const site = await siteWith(t, 'OpenTelemetry', [
    { id: 'a', run: querying },
    { id: 'b', run: querying },
    { id: 'broken', run: () => Promise.reject(new RangeError('no stock')) },
    { id: 'slow', run: hang, timeout: 50 },
  ]);
  await site.runAt('13:00', site.cron);
  await provider.forceFlush();

  const spans = Object.fromEntries(exporter.getFinishedSpans().map((span) => [span.name, span]));
  for (const id of ['a', 'b']) {
    assert.equal(spans[`query of ${id}`].parentSpanContext.spanId, spans[id].spanContext().spanId);
    assert.equal(spans[id].parentSpanContext, undefined);
    assert.equal(spans[id].status.code, SpanStatusCode.UNSET);
    assert.equal(spans[id].attributes['visitcron.run.id'], (await site.cron.job(id)).lastRun.id);
  }
  assert.equal(spans.broken.events[0].attributes['exception.type'], 'RangeError');
  assert.equal(spans.broken.status.code, SpanStatusCode.ERROR);
  assert.equal(spans.slow.status.code, SpanStatusCode.ERROR);
  assert.equal(await statusOf(site, 'broken'), 'failed');
});

test('Sentry gets the error with its stack and cause, before the run is over', async (t) => {
  const events = [];
  const receive = async ({ body }) => {
    await sleep(20);
    const [, header, item] = String(body).split('\n').map(JSON.parse);
    if (header.type === 'event') events.push(item);
    return { statusCode: 200 };
  };
  Sentry.init({
    dsn: 'http://key@127.0.0.1/1',
    transport: (options) => Sentry.createTransport(options, receive),
  });
  t.after(() => Sentry.close());
  function chargeCards() {
    throw new Error('no payment', { cause: new TypeError('bad card') });
  }
  const site = await siteWith(t, 'An error tracker', [
    { id: 'billing', run: chargeCards },
    { id: 'fine', run() {} },
  ]);
  await site.runAt('13:00', site.cron);

  assert.equal(events.length, 1);
  const [{ tags, extra, exception }] = events;
  assert.deepEqual([tags.job, extra.attempt], ['billing', 1]);
  assert.deepEqual(
    exception.values.map(({ value }) => value),
    ['bad card', 'no payment'],
  );
  assert.match(exception.values[1].stacktrace.frames.at(-1).function, /chargeCards/);
  assert.equal(await statusOf(site, 'billing'), 'failed');
});

test('the dead man’s switch is pinged only after a success, and cannot fail the job', async (t) => {
  const pings = [];
  const monitor = createServer((request, response) => {
    pings.push(request.url);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(monitor, 'listening');
  const stopMonitor = () => monitor.close().closeAllConnections();
  t.after(stopMonitor);
  process.env.BACKUP_PING_URL = `http://127.0.0.1:${monitor.address().port}/backup`;
  let backUp = () => {};
  const site = await siteWith(t, "A dead man's switch", [
    { id: 'backup', run: (run) => backUp(run) },
    { id: 'other', run() {} },
  ]);
  await site.runAt('13:00', site.cron);
  backUp = () => assert.fail('disk full');
  await site.runAt('14:00', site.cron);
  assert.equal(await statusOf(site, 'backup'), 'failed');
  assert.deepEqual(pings, ['/backup']);

  backUp = ({ sleep }) => sleep('upload', '10m');
  await site.runAt('15:00', site.cron);
  assert.deepEqual([await statusOf(site, 'backup'), pings], ['suspended', ['/backup']]);

  stopMonitor();
  await site.runAt('15:10', site.cron);
  const { status, output } = (await site.cron.job('backup')).lastRun;
  assert.equal(status, 'succeeded');
  assert.match(output, /could not be reached/);
});
