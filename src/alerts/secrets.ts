import { masking, secretsOfVariables } from '../actions/secret-variables.js';
import { PUBLIC_HEADER, STARS } from '../actions/url-secrets.js';
import type { Action } from '../model/action.js';

const MAX_CHARACTERS = 1000;
const STACK_FRAME = /\n[ \t]+at .*/g;
/** The error of a command ends with the last line that it printed. */
const COMMAND_OUTPUT = /(The command (?:exited|was) [^:\n]*): .*/g;

/** In each, the first group stays and the rest of the match is masked. */
const PATTERNS = [
  // Credentials in a URL. The password may hold an @ or a / that was not encoded.
  /(:\/\/)(?:[^\s/:@]*:\S*|[^\s/]*)(?=@)/g,
  // The values in a query, whatever their names.
  /([?&][\w.%[\]-]+=)[^\s&#"']+/g,
  // A part of a URL's path that is too long to be a word.
  /(?<=:\/\/\S{1,300})(\/)(?=[\w:=~-]*[\dA-Z])[\w:=~-]{16,}/g,
  /\b((?:[Bb]earer|BEARER|Basic) +)(?![a-z]{1,15}\b(?![.=-]\w))[\w.~+/=-]+/g,
  /((?:authorization|cookie)["']?\s*[=:]\s*)[^\n]+/gi,
  /((?:pass(?:word|wd|phrase)?|pwd|secret|(?<!unexpected )token|[_-]key|(?:api|access|account|secret)key|signature)["']?\s*(?:=>?|:)\s*)(?:"[^"\n]*"|'[^'\n]*'|\{[^}\n]*\}|[^\s;&]+)/gi,
  // A command line, as the errors of child_process quote it.
  /(\s(?:--(?:password|token|secret|api-key|user) +|-u +(?=\S+:)|-p))(?:"[^"\n]*"|'[^'\n]*'|\S+)/g,
  // A JSON web token, the keys of well-known services, and a private key.
  /()\b(?:eyJ[\w-]+\.[\w-]+\.[\w-]*|(?:[sr]k[_-]|gh[opsu]_|xox[abp]-|AKIA)[\w-]{16,})/g,
  /()-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*/g,
];

/** An error's text as it may leave the site: with no stack, output or likely secret. */
export function maskText(text: string, known: readonly string[]): string {
  const mask = masking([...known, ...secretsOfVariables(process.env)]);
  const bare = text.replace(STACK_FRAME, '').replace(COMMAND_OUTPUT, '$1.');
  let masked = mask(bare).slice(0, 4 * MAX_CHARACTERS);
  for (const pattern of PATTERNS) masked = masked.replace(pattern, `$1${STARS}`);
  const characters = [...masked];
  return characters.slice(0, MAX_CHARACTERS).join('') + (characters[MAX_CHARACTERS] ? '…' : '');
}

export function secretsOfAction(action: Action | null | undefined): string[] {
  if (action?.type !== 'url') return [];
  const { auth, headers } = action;
  const values = Object.entries(headers)
    .filter(([name]) => !PUBLIC_HEADER.test(name))
    .flatMap(([, value]) => [value, value.replace(/^\w+ +/, '')]);
  if (auth === null) return values;
  const pair = Buffer.from(`${auth.username}:${auth.password}`).toString('base64');
  return [...values, auth.password || auth.username, pair];
}
