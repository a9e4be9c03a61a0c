// A site that prints its port, and closes when its input ends. POST /call makes a call to its cron.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { admin, middleware } from 'visitcron/express';
import cron from './visitcron.config.mjs';

const visit = middleware(cron);
const page = admin(cron, { password: 'secret' });

async function call(request) {
  const [method, ...args] = await json(request);
  return { result: await cron[method](...args) };
}

const server = createServer(async (request, response) => {
  if (request.url === '/call') {
    const answer = await call(request).catch((error) => ({ error: error.stack }));
    return response.end(JSON.stringify(answer));
  }
  visit(request, response);
  if (request.url.startsWith('/admin')) page(request, response);
  else response.setHeader('content-type', 'text/plain').end('hello');
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.resume().on('end', () => {
  server.close();
  server.closeAllConnections();
  cron.close();
});
