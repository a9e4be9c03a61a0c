// An Express site on the file store that makes a one-off job for every request.
import express from 'express';
import { middleware } from '../../../adapters/express.ts';
import { createCron } from '../../../src/index.ts';

const [root, stateDir] = process.argv.slice(2);
const ran = [];
const cron = createCron({ root, stateDir, handlers: { note: ({ jobId }) => ran.push(jobId) } });

const app = express().use(middleware(cron));
app.post('/jobs', async (_, response) => {
  response.send((await cron.schedule({ handler: 'note' })).id);
});
app.get('/outcome', async (_, response) => {
  await cron.runDue();
  response.json({ ran, jobs: await cron.jobs(), health: await cron.health() });
});
const server = app.listen(0, '127.0.0.1', () => process.send(server.address().port));
