import type { UrlAction } from '../model/action.js';

const SECRET_PARAMETER = /key|token|secret|pass|pw|auth|sig|credential|session|code|hash|jwt/i;
const PUBLIC_HEADER = /^(accept(-.+)?|cache-control|content-type|host|user-agent)$/i;

/** The URL as it may be shown: with `***` for the value of a parameter such as `token`. */
export function maskUrl(url: string): string {
  return url.replace(/([?&#])([^=?&#]*)=[^&#]+/g, (pair, mark: string, name: string) =>
    SECRET_PARAMETER.test(name) ? `${mark}${name}=***` : pair,
  );
}

/** Whether the request holds anything that must not come back to us in a response. */
export function carriesSecrets({ url, auth, headers, body }: UrlAction): boolean {
  return (
    auth !== null ||
    Boolean(body) ||
    maskUrl(url) !== url ||
    Object.keys(headers).some((name) => !PUBLIC_HEADER.test(name))
  );
}
