import { unescape as percentDecode } from 'node:querystring';
import { STARS } from './url-secrets.js';

/** A shorter value is more likely a flag, and masking it would garble the text. */
const SHORTEST_SECRET = 4;
const SECRET_VARIABLE =
  /(key|token|secret|pass(word|wd|phrase)?|_pwd?|auth|credential|dsn|salt|webhook)s?(_|$)/i;

/** The values of variables with names such as `API_KEY`, and the passwords in any that is a URL. */
export function secretsOfVariables(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).flatMap(([name, value = '']) => {
    const password = /^[\w+]+:\/\/[^/:@]*:(.+)@/.exec(value)?.[1];
    const inUrl = password ? [password, percentDecode(password)] : [];
    return SECRET_VARIABLE.test(name) ? [value, ...inUrl] : inUrl;
  });
}

/** Gives a function that hides these secrets in a text, also where they are percent-encoded. */
export function masking(secrets: readonly string[]): (text: string) => string {
  const forms = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && !/^(true|false)$/i.test(secret))
    .flatMap((secret) => [secret, encodeURIComponent(Buffer.from(secret).toString())])
    .sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((masked, form) => masked.replaceAll(form, STARS), text);
}
