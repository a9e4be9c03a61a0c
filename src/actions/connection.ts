// How one request reaches its server: directly, through a proxy, or by the app's own agent.
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { Duplex } from 'node:stream';
import tls from 'node:tls';
import { bareHost, ProxyError, type ProxyServer, proxyFor } from './proxy.js';

export interface Outgoing {
  url: URL;
  method: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  body: string | null;
}

export interface SendOptions {
  signal: AbortSignal;
  /** The request does not keep the process alive. */
  unref: boolean;
}

const WORDS_BY_CODE: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  EAI_AGAIN: 'its name could not be looked up',
  ENOTFOUND: 'its name was not found',
  EPROTO: 'it does not speak TLS on that port, or not a version that Node accepts',
  ETIMEDOUT: 'the connection timed out',
};
const UNTRUSTED = /SELF_SIGNED|^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;

/**
 * Why a request failed, going by the error's code, since its message may quote a secret. A host with
 * several addresses fails with an AggregateError, which has a member for each.
 */
export function describeNetworkError(error: unknown): string {
  if (error instanceof ProxyError) return error.message;
  const { code, name, errors } = error as NodeJS.ErrnoException & Partial<AggregateError>;
  if (errors?.length) return [...new Set(errors.map(describeNetworkError))].join(', ');
  if (code && UNTRUSTED.test(code)) {
    return `its certificate is not trusted (${code}). For a private CA, set NODE_EXTRA_CA_CERTS`;
  }
  return code && WORDS_BY_CODE[code] ? `${WORDS_BY_CODE[code]} (${code})` : (code ?? name);
}

/** Rejects with Node's own error, or with a ProxyError. */
export async function send(outgoing: Outgoing, how: SendOptions): Promise<IncomingMessage> {
  const { signal } = how;
  signal.throwIfAborted();
  const { url, method, body } = outgoing;
  const headers = {
    'user-agent': 'visitcron',
    accept: '*/*',
    connection: 'close',
    ...outgoing.headers,
  };
  const proxy = hasDefaultAgent(url) ? proxyFor(url) : null;
  if (proxy && url.protocol === 'http:') {
    const path = url.origin + url.pathname + url.search;
    const request = requestToProxy(proxy, { method, path, signal }, { host: url.host, ...headers });
    return responseTo(request, body, how).catch((error) => throwAsProxyError(proxy, error, signal));
  }
  const route = proxy ? await tunnel(proxy, url, how) : { agent: agentFor(url) };
  // The run's timeout is the only one, whatever the agent has.
  const options = { method, headers, signal, timeout: 0, ...route };
  return responseTo(clientFor(url).request(url, options), body, how);
}

const clientFor = ({ protocol }: URL) => (protocol === 'https:' ? https : http);

/** False if the app has put in a global agent that connects in some way of its own. */
function hasDefaultAgent(url: URL): boolean {
  const { Agent, globalAgent } = clientFor(url);
  const isPatched = ['addRequest', 'createConnection'].some((m) => Object.hasOwn(globalAgent, m));
  return Object.getPrototypeOf(globalAgent) === Agent.prototype && !isPatched;
}

/** The options of the app's global agent, such as its CAs, its client certificate or its `lookup`. */
function globalSettings(url: URL): https.AgentOptions {
  const { options } = clientFor(url).globalAgent as { options?: { proxyEnv?: unknown } };
  // Newer versions of Node can read the environment's proxy too, and would send loopback there.
  const proxyEnv = options?.proxyEnv === process.env ? undefined : options?.proxyEnv;
  return { ...options, proxyEnv, keepAlive: false, timeout: undefined } as https.AgentOptions;
}

/**
 * A new agent, so that the request does not queue behind the site's own. A request to the site
 * itself is then also not tied, by a kept connection, to one of its processes.
 */
function agentFor(url: URL): http.Agent {
  const { Agent, globalAgent } = clientFor(url);
  return hasDefaultAgent(url) ? new Agent(globalSettings(url)) : globalAgent;
}

function requestToProxy(
  { url }: ProxyServer,
  options: RequestOptions,
  given: Record<string, string>,
) {
  const headers = { ...given };
  if (url.username || url.password) {
    const pair = Buffer.from(`${percentDecode(url.username)}:${percentDecode(url.password)}`);
    headers['proxy-authorization'] = `Basic ${pair.toString('base64')}`;
  }
  // Left to itself, Node would check the proxy's certificate against the Host header.
  const servername = serverName(url);
  const agent = agentFor(url);
  return clientFor(url).request(url.origin, { ...options, headers, servername, agent });
}

/** TLS takes no address as a server's name. */
const serverName = ({ hostname }: URL) => (isIP(bareHost(hostname)) ? '' : bareHost(hostname));

/** The options of a request that goes through the proxy, and is encrypted from end to end. */
async function tunnel(proxy: ProxyServer, url: URL, how: SendOptions): Promise<RequestOptions> {
  const { signal } = how;
  const path = `${url.hostname}:${url.port || 443}`;
  const request = requestToProxy(proxy, { method: 'CONNECT', path, signal }, { host: path });
  const { statusCode = 0, socket } = await responseTo(request, null, how).catch((error) =>
    throwAsProxyError(proxy, error, signal),
  );
  if (statusCode < 200 || statusCode > 299) {
    socket.destroy();
    throw new ProxyError(`the proxy in ${proxy.variable} answered ${statusCode}`);
  }
  const names = { host: bareHost(url.hostname), servername: serverName(url) };
  // Node 22 and 24 refuse a connection on which the system holds unread bytes, and a quick server's
  // handshake would be such. Behind a stream they do not see it.
  const stream = Duplex.from({ readable: socket, writable: socket });
  const settings = { ...(globalSettings(url) as tls.ConnectionOptions), ...names, socket: stream };
  return { defaultPort: 443, createConnection: () => tls.connect(settings) };
}

function throwAsProxyError({ variable }: ProxyServer, error: unknown, signal: AbortSignal): never {
  if (signal.aborted) throw error;
  throw new ProxyError(`the proxy in ${variable} failed, as ${describeNetworkError(error)}`);
}

function responseTo(request: ClientRequest, body: string | null, { unref }: SendOptions) {
  return new Promise<IncomingMessage>((resolve, reject) => {
    request
      .on('socket', (socket: Socket) => unref && socket.unref())
      .on('response', resolve)
      .on('connect', resolve)
      .on('error', reject)
      // Node closes the connection, with no error, when a server switches protocols.
      .on('close', () => reject({ code: 'ECONNRESET' }))
      .end(body === null ? undefined : Buffer.from(body));
  });
}
