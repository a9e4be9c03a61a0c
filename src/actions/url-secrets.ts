// Which parts of a request are likely to be secrets, such as a token in its query or a webhook's path.
import type { UrlAction } from '../model/action.js';

/** Stands for a secret that is stored and not shown. */
export const STARS = '***';

/** The names of the headers that hold no secret. */
export const PUBLIC_HEADER = /^(accept(-.+)?|cache-control|content-type|host|user-agent)$/i;

const SECRET_NAME = /key|token|secret|pass|pw|auth|sig|credential|session|code|hash|jwt/i;
/** Words that only happen to hold one of the above. A name that is not known here stays hidden. */
const HARMLESS_WORD =
  /(post(al)?|zip|area|bar|country|currency|lang(uage)?|product|status|uni)[_-]?code|(?<![a-z])(en|de)code|codec|keyword|(mon|tur|hoc|sort_?)key|author(?!i[sz])|(de|as|con|re)sign|insight|sign(al|up)|passenger|compass|hashtag/gi;
/** A value with no name, which may end in base64's padding, or else a name and its value. */
const PARAMETER = /(?<=[?&#])(?:([^=?&#]+=*)(?=[?&#]|$)|([^=?&#]*)=([^&#]+))/g;
const PARTS = /^([^/]*\/\/[^/?#]*)([^?#]*)(.*)$/s;

/** Long, and changing between letters, capitals and digits more often than words and dates do. */
function looksRandom(written: string): boolean {
  // Base64 has three characters that get percent-encoded. Any other escape is a sign of words.
  const text = written.replace(/%(2B|2F|3D)/gi, '-');
  if (text.length < 16 || !/[a-z]/i.test(text) || /%|^\d{4}-\d\d-\d\d/.test(text)) return false;
  const runs = text.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  return runs.length >= 7 && runs.join('').length / runs.length < 3.5;
}

/** Replaces each secret of a URL. `name` is its parameter's, which may be empty, or null in the path. */
export function mapSecrets(
  url: string,
  replace: (secret: string, name: string | null) => string,
): string {
  const [, origin = '', path = '', rest = ''] = PARTS.exec(url) ?? [];
  if (!origin) return url;
  let isInHook = /\/\/(web)?hooks?\./i.test(origin);
  const parts = path.split('/').map((part) => {
    const isSecret = part === STARS || (isInHook && part !== '') || looksRandom(part);
    isInHook ||= /^(web)?hooks?$/i.test(part);
    return isSecret ? replace(part, null) : part;
  });
  const query = rest.replace(
    PARAMETER,
    (pair, bare: string | undefined, name: string, value: string) => {
      if (bare) return bare === STARS || looksRandom(bare) ? replace(bare, '') : pair;
      const isNamed = SECRET_NAME.test(name.replace(HARMLESS_WORD, ' '));
      const isSecret = isNamed || value === STARS || looksRandom(value);
      return isSecret ? `${name}=${replace(value, name)}` : pair;
    },
  );
  return origin + parts.join('/') + query;
}

/** The server to which a URL's secrets belong. Null if it is no URL. */
export const originOf = (url = '') => (URL.canParse(url) ? new URL(url).origin : null);

/** The secrets of a URL, in order. */
export function secretsOfUrl(url: string): { secret: string; name: string | null }[] {
  const found: { secret: string; name: string | null }[] = [];
  mapSecrets(url, (secret, name) => {
    found.push({ secret, name });
    return secret;
  });
  return found;
}

/** The URL as it may be shown: with `***` for a parameter such as `token`, or a webhook's path. */
export const maskUrl = (url: string) => mapSecrets(url, () => STARS);

/** Whether the request holds anything that must not come back to us in a response. */
export function carriesSecrets({ url, auth, headers, body }: UrlAction): boolean {
  return (
    auth !== null ||
    Boolean(body) ||
    maskUrl(url) !== url ||
    Object.keys(headers).some((name) => !PUBLIC_HEADER.test(name))
  );
}
