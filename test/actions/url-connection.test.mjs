import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { proxyFor } from '../../src/actions/proxy.ts';
import { requestOnce } from '../../src/actions/request.ts';
import { CA, SERVER } from './certificates.mjs';
import { attempt, serve, site, url } from './harness.mjs';

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

function setEnv(t, variables) {
  Object.assign(process.env, variables);
  t.after(() => {
    for (const name of Object.keys(variables)) delete process.env[name];
  });
}

function useAgent(t, client, agent) {
  const before = client.globalAgent;
  client.globalAgent = agent;
  t.after(() => {
    client.globalAgent = before;
  });
}

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

const echo = ({ url: path, headers }, response) =>
  response.end(`${headers.host} ${path} ${headers['proxy-authorization'] ?? 'no proxy login'}`);
const serveTls = (t) => listen(t, https.createServer(SERVER, echo));
const lookup = (_, { all }, done) =>
  all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4);

/** A proxy for which every name is this machine. It notes what it is asked. */
async function startProxy(t, server = http.createServer()) {
  const asked = [];
  const note = ({ method, url: target, headers }) =>
    asked.push([method, target, headers['proxy-authorization']].filter(Boolean).join(' '));
  server.on('request', (request, response) => {
    note(request);
    response.end(`proxied for ${request.headers.host}`);
  });
  server.on('connect', (request, socket) => {
    note(request);
    const upstream = connect(Number(request.url.split(':').at(-1)), '127.0.0.1');
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    socket.pipe(upstream).pipe(socket);
    for (const end of [socket, upstream]) end.on('error', () => {});
  });
  return { asked, host: `127.0.0.1:${await listen(t, server)}` };
}

test("a private CA is refused until the app's global agent has it", async (t) => {
  const address = `https://127.0.0.1:${await serveTls(t)}`;
  assert.match((await attempt(url(address))).error, /not trusted.*NODE_EXTRA_CA_CERTS/);
  useAgent(t, https, new https.Agent());
  https.globalAgent.options.ca = CA;
  assert.equal((await attempt(url(address))).error, null);
});

test('the built package follows NODE_EXTRA_CA_CERTS, HTTPS_PROXY and a new global agent', async (t) => {
  const [port, proxy] = [await serveTls(t), await startProxy(t)];
  const root = site(t, { 'ca.pem': CA });
  const run = async (setUp, variables) => {
    const program = `
      const { createCron } = require(${JSON.stringify(fileURLToPath(new URL('../../dist/index.js', import.meta.url)))});
      const cron = createCron({ stateDir: 'state' });
      const load = () => cron.enqueue({ url: 'https://shop.test:${port}/', wait: true });
      load().then(() => { ${setUp} }).then(load).then((run) => console.log(run.status)).then(() => cron.close());`;
    const env = { ...process.env, HTTPS_PROXY: proxy.host, ...variables };
    return (await promisify(execFile)(process.execPath, ['-e', program], { cwd: root, env }))
      .stdout;
  };
  assert.equal(await run('', {}), 'failed\n');
  assert.equal(await run('', { NODE_EXTRA_CA_CERTS: join(root, 'ca.pem') }), 'succeeded\n');
  const replace = "https.globalAgent = new https.Agent({ ca: fs.readFileSync('ca.pem') })";
  assert.equal(await run(replace, {}), 'succeeded\n');
  assert.equal(proxy.asked.length, 6);
});

test("a request does not wait behind the site's, or end at its agent's timeout", async (t) => {
  useAgent(t, http, new http.Agent({ maxSockets: 1, timeout: 1, keepAlive: true }));
  const address = await serve(t, (request, response) => {
    if (request.url !== '/busy') setTimeout(() => response.end(), 30);
  });
  http.get(`${address}/busy`).on('error', () => {});
  assert.equal((await attempt(url(address))).error, null);
});

test("an agent of the app's own kind makes the connection, and decides on the proxy", async (t) => {
  const port = Number(new URL(await serve(t, echo)).port);
  class Rerouting extends http.Agent {
    createConnection() {
      return connect(port, '127.0.0.1');
    }
  }
  useAgent(t, http, new Rerouting());
  setEnv(t, { HTTP_PROXY: (await startProxy(t)).host });
  assert.match((await attempt(url('http://shop.test/a'))).output, /shop\.test \/a no proxy login/);
});

for (const [variable, scheme] of [
  ['HTTPS_PROXY', 'http'],
  ['https_proxy', 'https'],
]) {
  test(`${variable} tunnels through an ${scheme} proxy, which alone gets its login`, async (t) => {
    const port = await serveTls(t);
    const proxy = await startProxy(t, scheme === 'https' ? https.createServer(SERVER) : undefined);
    useAgent(t, https, new https.Agent({ ca: CA }));
    setEnv(t, { [variable]: `${scheme}://me:p%40ss@${proxy.host}` });
    const { output } = await attempt(url(`https://shop.test:${port}/a?b`));
    assert.equal(output, `HTTP 200 OK\nshop.test:${port} /a?b no proxy login\n`);
    assert.deepEqual(proxy.asked, [`CONNECT shop.test:${port} Basic ${btoa('me:p@ss')}`]);
    assert.match((await attempt(url(`https://other.test:${port}/`))).error, /ALTNAME_INVALID/);
  });
}

test('HTTP_PROXY is given the whole address, by pings and alerts too', async (t) => {
  const proxy = await startProxy(t);
  setEnv(t, { HTTP_PROXY: proxy.host });
  assert.match(
    (await attempt(url('http://shop.test:81/a?b#c'))).output,
    /proxied for shop.test:81/,
  );
  const alert = url('http://shop.test/alert', { method: 'POST', body: '{}' });
  (await requestOnce(alert, new AbortController().signal)).destroy();
  assert.deepEqual(proxy.asked, ['GET http://shop.test:81/a?b', 'POST http://shop.test/alert']);
});

test('each step of a redirect finds its own way', async (t) => {
  const proxy = await startProxy(t);
  useAgent(t, http, new http.Agent({ lookup }));
  setEnv(t, { http_proxy: proxy.host, NO_PROXY: 'inside.test' });
  const address = await serve(t, ({ url: path }, response) => {
    const inside = `${address.replace('127.0.0.1', 'a.inside.test')}/next`;
    response.writeHead(302, { location: path === '/' ? inside : 'http://shop.test/' }).end();
  });
  assert.match((await attempt(url(address))).output, /proxied for shop.test/);
  assert.deepEqual(proxy.asked, ['GET http://shop.test/']);
});

test('NO_PROXY takes domains, ports, addresses and ranges, and loopback needs no entry', (t) => {
  setEnv(t, { HTTPS_PROXY: 'proxy.test:3128', no_proxy: '' });
  const isDirect = (host) => proxyFor(new URL(`https://${host}`)) === null;
  for (const [list, direct, proxied] of [
    ['', ['localhost', 'a.localhost.', '127.1.2.3', '[::1]:8443'], ['localhost.test', '128.0.0.1']],
    ['*', ['shop.test', '192.0.2.1'], []],
    [
      'Shop.test, .b.test *.c.test',
      ['shop.test', 'a.shop.test', 'b.test', 'a.c.test'],
      ['myshop.test'],
    ],
    ['shop.test:443,b.test:8443', ['shop.test', 'b.test:8443'], ['shop.test:8443', 'b.test']],
    ['192.0.2.0/25,2001:db8::/32', ['192.0.2.127', '[2001:db8::1]'], ['192.0.2.128']],
    ['[2001:db8::1]:443,2.1,192.0.2.1/99,192.0.2.1/', ['[2001:db8::1]'], ['192.0.2.1']],
  ]) {
    process.env.no_proxy = list;
    assert.deepEqual([...direct, ...proxied].filter(isDirect), direct);
  }
  assert.equal(proxyFor(new URL('http://shop.test')), null);
});

test("a proxy's fault is told as the proxy's, without its password", async (t) => {
  const refusing = http.createServer().on('connect', (_, socket) => {
    socket.end('HTTP/1.1 407 hunter2\r\n\r\n');
  });
  const closed = http.createServer();
  const ports = [await listen(t, refusing), await listen(t, closed)];
  closed.close();
  setEnv(t, { HTTPS_PROXY: '' });
  for (const [proxy, cause] of [
    [`me:hunter2@127.0.0.1:${ports[0]}`, /the proxy in HTTPS_PROXY answered 407\.$/],
    [`me:hunter2@127.0.0.1:${ports[1]}`, /the proxy in HTTPS_PROXY failed, as .*refused/],
    [`socks5://me:hunter2@127.0.0.1:${ports[1]}`, /HTTPS_PROXY is not the address of an HTTP/],
  ]) {
    process.env.HTTPS_PROXY = proxy;
    const { error } = await attempt(url('https://shop.test/'));
    assert.match(error, cause);
    assert.doesNotMatch(error, /hunter2/);
  }
});

for (const stage of ['the tunnel', 'the handshake']) {
  test(`an abort closes the connection to a proxy that stalls in ${stage}`, async (t) => {
    const aborter = new AbortController();
    const server = http.createServer();
    setEnv(t, { HTTPS_PROXY: `127.0.0.1:${await listen(t, server)}` });
    const result = attempt(url('https://shop.test/'), { signal: aborter.signal });
    const [, socket] = await once(server, 'connect');
    if (stage === 'the handshake') {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      await once(socket, 'data');
    }
    aborter.abort(new Error('Too late'));
    await once(socket.resume(), 'end');
    socket.destroy();
    assert.equal((await result).error, 'Too late');
  });
}

test('a tunnel carries a large body, and its reset fails only the run', async (t) => {
  const body = Buffer.alloc(5_000_000, 'x');
  const server = http.createServer();
  let tunnel;
  server.on('connect', (_, socket) => {
    tunnel = socket;
  });
  const answer = (request, response) =>
    request.url === '/whole'
      ? response.end(body)
      : response.write('a', () => tunnel.resetAndDestroy());
  const address = `https://shop.test:${await listen(t, https.createServer(SERVER, answer))}`;
  useAgent(t, https, new https.Agent({ ca: CA }));
  setEnv(t, { HTTPS_PROXY: (await startProxy(t, server)).host });
  const whole = await requestOnce(url(`${address}/whole`), new AbortController().signal);
  assert.ok(body.equals(Buffer.concat(await whole.toArray())));
  assert.match((await attempt(url(`${address}/cut`))).error, /ECONNRESET|broke off/);
});
