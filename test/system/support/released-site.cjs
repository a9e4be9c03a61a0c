// A site on version 0.1.0 that enqueues until its store is refused. It prints the id of each task
// that was acknowledged, and at last the refusal.
const { writeSync } = require('node:fs');

const { released, name, root, stateDir, database } = JSON.parse(process.argv[2]);
const load = (entry) => require(`${released}/dist/src/${entry}.js`);
const say = (line) => writeSync(1, `${line}\n`);

function sqlStore({ kind, port, prefix }) {
  const address = { host: '127.0.0.1', port, user: 'root', database: database.database };
  return kind === 'postgres'
    ? load('postgres').postgresStore(new (require('pg').Pool)(address), { prefix })
    : load('mysql').mysqlStore(require('mysql2').createPool(address), { prefix });
}

const where = database ? { store: sqlStore(database) } : { stateDir };
const cron = load('index').createCron({ root, ...where, logger: { warn() {}, error() {} } });
const runAt = new Date('2100-01-01');

async function enqueueUntilRefused() {
  for (let n = 0; ; n++) {
    const id = `${name}.${n}`;
    await cron.enqueue({ handler: 'mail', id, args: n, runAt });
    say(id);
    // What is cancelled makes a journal grow beyond its state, so that this process compacts it.
    await cron.enqueue({ handler: 'mail', id: `waste.${id}`, args: 'x'.repeat(40_000), runAt });
    await cron.cancelTask(`waste.${id}`);
    // On SQL it is a read that notices newer tables.
    if (n % 10 === 0) await cron.jobs();
  }
}

enqueueUntilRefused().catch((error) => {
  say(`refused: ${error.message}`);
  process.exit();
});
