import { randomBytes } from 'node:crypto';
import express from 'express';
import { admin, middleware } from 'visitcron/express';
import { activity, home } from './pages.mjs';
import cron, { db } from './visitcron.config.mjs';

const password = process.env.ADMIN_PASSWORD || randomBytes(12).toString('base64url');
const app = express();

app.use(middleware(cron));
app.use('/admin', admin(cron, { password }));

app.get('/', (_request, response) => {
  db.visits++;
  response.send(home());
});

app.get('/activity', async (_request, response) => {
  db.visits++;
  const [newsletter] = await cron.runs({ jobId: 'newsletter', limit: 1 });
  response.send(activity(await cron.jobs(), await cron.runs({ limit: 8 }), newsletter));
});

app.post('/sign', express.urlencoded({ extended: false }), async (request, response) => {
  const name = String(request.body?.name || 'stranger').slice(0, 60);
  db.entries.push({ name, at: Date.now() });
  // Resolves once the task is on disk. The visitor does not wait for it to run.
  await cron.enqueue({ handler: 'thankGuest', args: { name } });
  response.redirect(303, '/');
});

cron.on('succeeded', ({ jobId, description, trigger, output }) => {
  console.log(`${jobId ?? description} ran (${trigger}): ${JSON.stringify(output.trim())}`);
});

const server = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', (error) => {
  if (error) {
    console.error(`${error.message}. Choose another port, as in: PORT=3001 npm start`);
    process.exit(1);
  }
  const url = `http://127.0.0.1:${server.address().port}`;
  const shown = process.env.ADMIN_PASSWORD ? 'from ADMIN_PASSWORD' : password;
  console.log(`Site:  ${url}/ (nothing runs until you visit it)`);
  console.log(`Admin: ${url}/admin/ (user admin, password ${shown})`);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => cron.close({ timeout: '10s' }).then(() => process.exit()));
}
