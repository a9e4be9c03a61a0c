// A new process that gets one visit, and reports the CPU time that it used up to the first handler.
const { entry, root, timezone, now } = JSON.parse(process.argv[2]);
const before = process.cpuUsage();
let figures = {};

function noop() {
  const { user, system } = process.cpuUsage(before);
  figures = { cpuMs: (user + system) / 1000, files: Object.keys(require.cache).length - 1 };
}

const options = { root, stateDir: 'state', timezone, now: () => now, handlers: { noop } };
const cron = require(entry).createCron(options);
// The cron keeps no process alive.
process.channel.ref();
cron.gate
  .trigger('visit')
  .then(() => cron.close())
  .then(() => process.send(figures));
