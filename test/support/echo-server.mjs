import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Answers with the path that it was asked for, and keeps the request in `last`. */
export async function echoServer(t, status = 200) {
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    const login = headers.authorization ? atob(headers.authorization.slice(6)) : null;
    server.last = { url, method, headers, login, body: await text(request) };
    response.writeHead(status).end(url);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return Object.assign(server, { origin: `http://127.0.0.1:${server.address().port}` });
}
