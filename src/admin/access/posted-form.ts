import type { Body, RouteRequest } from '../../routes/route.js';
import type { FormValues } from '../context.js';
import { HttpError } from '../http-error.js';
import type { TokenSigner } from './token-signer.js';

/** Room for the 1 MB of arguments that a cron takes, of which a browser may send each byte as three. */
const MAX_BODY = 5_000_000;

export interface PostedForm {
  values: FormValues;
  /** It may be shown again, but not carried out. */
  hasExpired: boolean;
}

/**
 * Reads a form that came from one of our own pages. The token proves that. Origin need not match
 * Host, which proxies rewrite, and Sec-Fetch-Site alone will not do: plain http has none.
 */
export async function readForm(request: RouteRequest, tokens: TokenSigner): Promise<PostedForm> {
  const site = request.header('sec-fetch-site');
  if (site === 'cross-site' || site === 'same-site') {
    throw new HttpError(403, 'This form was sent from another site, so nothing was changed.');
  }
  const values = valuesOf(await request.body(MAX_BODY));
  const { token = '' } = values;
  if (await tokens.accepts(token)) return { values, hasExpired: false };
  // Another site must not even fill a form in. A token is also void once the password has changed.
  const isOwn =
    site === 'same-origin' || request.header('origin')?.endsWith(`//${request.header('host')}`);
  if (isOwn || (await tokens.hasIssued(token))) return { values, hasExpired: true };
  throw new HttpError(
    403,
    'This form has expired or did not come from this page, so nothing was changed. Reload the page and try again.',
  );
}

function valuesOf(body: Body): FormValues {
  const tooLarge = () =>
    new HttpError(
      413,
      `The form is over ${MAX_BODY / 1_000_000} MB, so nothing was changed. Go back and shorten it.`,
    );
  if (body === null) throw tooLarge();
  const fields = typeof body === 'string' ? new URLSearchParams(body) : Object.entries(body);
  const values: FormValues = Object.create(null);
  let size = 0;
  for (const [name, value] of fields) {
    if (typeof value !== 'string' || name in values) {
      throw new HttpError(400, 'Each field of a form must be text, and be given once.');
    }
    // A body parser has its own limit, which may be far higher.
    size += name.length + Buffer.byteLength(value);
    if (size > MAX_BODY) throw tooLarge();
    values[name] = value.replaceAll('\r\n', '\n');
  }
  return values;
}
