import { randomBytes, randomUUID } from 'node:crypto';
import express from 'express';
import { admin, middleware } from 'visitcron/express';
import { activity, home, notices, problem, unavailable } from './pages.mjs';
import cron, { db } from './visitcron.config.mjs';

const password = process.env.ADMIN_PASSWORD || randomBytes(12).toString('base64url');
const app = express();

app.use(middleware(cron));
app.use('/admin', admin(cron, { password }));

/** The parts of the page that change. The rest of it works though the store does not. */
async function live({ query }) {
  db.visits++;
  try {
    const [{ paused }, jobs, runs, [newsletter]] = await Promise.all([
      cron.status(),
      cron.jobs(),
      cron.runs({ limit: 8 }),
      cron.runs({ jobId: 'newsletter', limit: 1 }),
    ]);
    const entry = db.entries.find(({ id }) => id === query.signed);
    return { notices: notices(paused, entry), activity: activity(jobs, runs, newsletter) };
  } catch (error) {
    console.error(error.message);
    return unavailable;
  }
}

app.get('/', async (request, response) => response.send(home(await live(request))));
app.get('/live', async (request, response) => response.json(await live(request)));

app.post('/sign', express.urlencoded({ limit: '2kb' }), async (request, response) => {
  const name = typeof request.body?.name === 'string' ? request.body.name.trim() : '';
  if (name === '' || name.length > 60) {
    return response.status(400).send(problem('Give a name of 1 to 60 characters.'));
  }
  const entry = { id: randomUUID(), name, at: Date.now() };
  db.entries.push(entry);
  try {
    // Resolves once the task is on disk. The visitor does not wait for it to run.
    await cron.enqueue({ handler: 'thankGuest', args: { id: entry.id, name } });
  } catch (error) {
    db.entries = db.entries.filter((other) => other !== entry);
    throw error;
  }
  response.redirect(303, `/?signed=${entry.id}`);
});

app.use((_request, response) => response.status(404).send(problem('There is no such page.')));

// Express's own handler would show the visitor a stack trace.
app.use((error, _request, response, _next) => {
  if (error.status >= 400 && error.status < 500) {
    const fault = error.status === 413 ? 'was too large' : 'could not be read';
    return response.status(error.status).send(problem(`What you sent ${fault}.`));
  }
  console.error(error);
  response.status(500).send(problem('The site has a fault, and saved nothing. Try again later.'));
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
