// Measures a site's first moments. It loads nothing, so that it warms nothing for a contender.
const plan = JSON.parse(process.argv[2]);
const run = () => {};
let began;
let cpuBefore;

exports.plan = plan;

/** Call once Express is loaded and the app is made. */
exports.begin = () => {
  cpuBefore = process.cpuUsage();
  began = performance.now();
};

exports.croner = (Cron) => {
  const jobs = plan.expressions.map((each) => new Cron(each, { timezone: plan.timezone }, run));
  return { count: () => jobs.filter((job) => job.nextRun()).length };
};

/** With no expressions, the jobs are those of the site's file. */
exports.visitcron = (createCron, middleware) => {
  const { root, timezone, expressions } = plan;
  const jobs = expressions?.map((schedule, index) => ({ id: `job${index}`, schedule, run }));
  const cron = createCron({ root, stateDir: 'state', timezone, jobs, handlers: { noop: run } });
  return { cron, handle: middleware(cron), count: async () => (await cron.status()).jobs };
};

/** Answers one request, and reports once the look that follows it is over. */
exports.serve = (app, { cron, handle, count } = {}) => {
  let addedMs = performance.now() - began;
  let look = null;
  if (cron) {
    const { trigger } = cron.gate;
    cron.gate.trigger = (by) => (look = trigger(by));
  }
  app.use((request, response, next) => {
    const entered = performance.now();
    handle?.(request, response, run);
    addedMs += performance.now() - entered;
    next();
  });
  app.get('/', (_request, response) => response.send('Hello'));
  const server = app.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.once('message', async () => {
    await look;
    const { user, system } = process.cpuUsage(cpuBefore);
    const figures = {
      addedMs,
      cpuMs: (user + system) / 1000,
      mib: process.memoryUsage.rss() / 2 ** 20,
    };
    const jobs = await count?.();
    await cron?.close();
    process.send({ ...figures, jobs, looked: look !== null });
  });
};
