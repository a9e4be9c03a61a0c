// A site that keeps to the manual of 0.1.0, and runs on whichever version is installed beside it.
// It takes a step's name and the site's settings, and prints what the step returns.
const { createCron } = require('visitcron');

const [step, settings] = process.argv.slice(2);
const { database, time } = JSON.parse(settings);
let now = Date.parse(time);
const HOUR = 3_600_000;

function openStore() {
  if (!database) return {};
  const { kind, port, prefix } = database;
  const address = { host: '127.0.0.1', port, user: 'root', database: database.database };
  if (kind === 'postgres') {
    const pool = new (require('pg').Pool)(address);
    return { pool, store: require('visitcron/postgres').postgresStore(pool, { prefix }) };
  }
  const pool = require('mysql2').createPool(address);
  return { pool, store: require('visitcron/mysql').mysqlStore(pool, { prefix }) };
}

const ran = [];
function note({ id, jobId, scheduledAt, args, attempt, log }) {
  log('grüße, l’été 東京');
  ran.push(jobId ? `${jobId} ${scheduledAt.toISOString()}` : [id, attempt, args]);
}
function flaky(run) {
  if (step === 'fill') throw new Error('the server said "no"');
  note(run);
}

const { pool, store } = openStore();
const cron = createCron({
  ...(store && { store }),
  timezone: 'Europe/Berlin',
  now: () => now,
  handlers: { note, flaky },
  jobs: [{ id: 'digest', schedule: '0 * * * *', run: note }],
  logger: { warn() {}, error() {} },
});

async function view() {
  const [jobs, tasks, runs] = [await cron.jobs(), await cron.tasks(), await cron.runs()];
  const { paused } = await cron.status();
  return { jobs, tasks, runs, paused, signature: await cron.sign('a form') };
}

const steps = {
  view,

  async fill() {
    await cron.runDue();
    await cron.edit('edited', { schedule: '30 */2 * * *', description: 'Every other hour' });
    await cron.disable('disabled');
    const once = { at: new Date(now + 4 * HOUR).toISOString() };
    await cron.schedule({ id: 'once', handler: 'note', schedule: once });
    await cron.schedule({
      id: 'ping',
      url: 'http://127.0.0.1:1/refresh?token=a-secret',
      auth: { username: 'reports', password: 'a secret' },
      schedule: '0 0 1 1 *',
    });
    await cron.enqueue({ id: 'done', handler: 'note' });
    await cron.enqueue({ id: 'failed', handler: 'flaky', args: 'kept' });
    await cron.enqueue({ id: 'retried', handler: 'flaky', retries: 1, retryDelay: '4h' });
    await cron.runDue();
    now += 2 * HOUR;
    await cron.runDue();

    await cron.pause();
    for (const args of [{ to: 'zoë@example.com' }, ["it's", 'x:length', '\\', null], 0]) {
      await cron.enqueue({ id: `mail ${JSON.stringify(args)}`, handler: 'note', args, group: 'ü' });
    }
    await cron.enqueue({ id: 'later', handler: 'note', runAt: new Date(now + 99 * HOUR) });
    return view();
  },

  async goOn() {
    await cron.resume();
    await cron.retryTask('failed');
    await cron.runDue();
    return { ran, left: (await cron.tasks()).map(({ id }) => id) };
  },
};

steps[step]().then(async (result) => {
  console.log(JSON.stringify(result));
  await cron.close();
  await pool?.end();
});
