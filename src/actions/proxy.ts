import { BlockList, isIP } from 'node:net';

export interface ProxyServer {
  url: URL;
  /** The variable that names it. Messages show this, since the address may hold a password. */
  variable: string;
}

/** Its message holds nothing secret, and may follow "could not be loaded:". */
export class ProxyError extends Error {}

/** Through a proxy these would mean the proxy's machine, and not the site's. */
const LOOPBACK = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0'];

/** The lower-case name wins, as with curl. */
const nameOf = (variable: string) => (process.env[variable] ? variable : variable.toUpperCase());

/** The proxy that the environment names for this address, if any. */
export function proxyFor(target: URL): ProxyServer | null {
  const variable = nameOf(target.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  const written = process.env[variable]?.trim();
  if (!written) return null;
  const exceptions = process.env[nameOf('no_proxy')]?.toLowerCase().match(/[^\s,]+/g) ?? [];
  if ([...LOOPBACK, ...exceptions].some((entry) => matchesHost(entry, target))) return null;
  const address = written.includes('://') ? written : `http://${written}`;
  if (/^https?:/i.test(address) && URL.canParse(address))
    return { url: new URL(address), variable };
  throw new ProxyError(`${variable} is not the address of an HTTP or HTTPS proxy`);
}

/** An entry is `*`, a domain with all below it, an address or a CIDR range, and may have a port. */
function matchesHost(entry: string, { hostname, port, protocol }: URL): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== (port || (protocol === 'https:' ? '443' : '80'))) return false;
  const host = bareHost(hostname);
  if (!isIP(host)) return `.${host}`.endsWith(`.${bareHost(name).replace(/^\*?\./, '')}`);
  const [network = '', bits] = bareHost(name).split('/');
  const most = isIP(network) === 6 ? 128 : 32;
  if (!isIP(network) || !/^\d+$/.test(bits ?? '0') || Number(bits) > most) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits ?? most), familyOf(network));
  return range.check(host, familyOf(host));
}

/** With no brackets around an IPv6 address, and no dot at the end of a name. */
export const bareHost = (host: string): string => host.replace(/[[\]]|\.$/g, '');

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
