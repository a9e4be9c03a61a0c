// For each framework: its smallest site, behind either the adapter or a lone clock comparison.
import { once } from 'node:events';

const HOST = '127.0.0.1';
const dueAt = Date.now() + 86_400_000;

function lookAtClock() {
  if (Date.now() >= dueAt) throw new Error('The benchmark has run for a day');
}

export const clockOnly = {
  express(_request, _response, next) {
    lookAtClock();
    next();
  },
  koa(_context, next) {
    lookAtClock();
    return next();
  },
};

export async function portOf(server) {
  if (!server.listening) await once(server, 'listening');
  return server.address().port;
}

/** Each resolves with its port. With no cron, the site only reads the clock. */
export const frameworks = {
  async Express(cron) {
    const { default: express } = await import('express');
    const { middleware } = await import('visitcron/express');
    const app = express().use(cron ? middleware(cron) : clockOnly.express);
    app.get('/', (_request, response) => response.send('Hello'));
    return portOf(app.listen(0, HOST));
  },
  async Koa(cron) {
    const { default: Koa } = await import('koa');
    const { middleware } = await import('visitcron/koa');
    const app = new Koa().use(cron ? middleware(cron) : clockOnly.koa);
    app.use((context) => {
      context.body = 'Hello';
    });
    return portOf(app.listen(0, HOST));
  },
};
