import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ActionInput, EditInput, RunPolicyInput } from '../index.js';
import { parseScheduleText } from '../tools.js';

const MAX_SCRIPT_BYTES = 10 * 1024 * 1024;

/** Flags that are not listed here have the name and the form that the API takes. */
export interface RunFlags extends Omit<ActionInput, 'auth' | 'headers'>, RunPolicyInput {
  description?: string;
  header?: string[];
  auth?: string;
}

export interface JobFlags extends RunFlags, Pick<EditInput, 'timezone' | 'catchUp'> {
  schedule?: string;
  maxCatchUp?: number | 'none';
}

/** Call it before the process moves to the site's folder. */
export function runInput<Flags extends RunFlags>(flags: Flags) {
  const { header, auth, script, capture, ...rest } = flags;
  const action: ActionInput = {};
  if (header) action.headers = Object.fromEntries(header.map(parseHeader));
  if (auth !== undefined) {
    const [username, password] = splitAtColon(auth, '--auth takes user:password');
    action.auth = { username, password };
  }
  if (script !== undefined) {
    action.script = readScript(script);
    if (/\.vbs$/i.test(script)) action.language = 'vbscript';
  }
  if (capture !== undefined) {
    action.capture = capture.replace(
      /^\s*(>>?)\s*([^\s>].*)/,
      (_, mark, file) => mark + resolve(file),
    );
  }
  return { ...action, ...rest };
}

export function jobInput({ schedule, maxCatchUp, ...flags }: JobFlags): EditInput {
  const input: EditInput = runInput(flags);
  if (schedule !== undefined) input.schedule = parseScheduleText(schedule);
  if (maxCatchUp !== undefined) input.maxCatchUp = maxCatchUp === 'none' ? null : maxCatchUp;
  return input;
}

function parseHeader(text: string): string[] {
  return splitAtColon(text, '--header takes "name: value"').map((part) => part.trim());
}

/** The error does not quote the text, which may be a secret. */
function splitAtColon(text: string, complaint: string): [string, string] {
  const at = text.indexOf(':');
  if (at < 0) throw new Error(complaint);
  return [text.slice(0, at), text.slice(at + 1)];
}

function readScript(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat?.isFile()) throw new Error(`--script: there is no file ${file}`);
  if (stat.size > MAX_SCRIPT_BYTES) throw new Error(`--script: ${file} is over 10 MB`);
  const { decodeBuffer } = require('encoding-sniffer') as typeof import('encoding-sniffer');
  // Three bytes hold a BOM, and no <meta charset> of a page that the script builds.
  const text = decodeBuffer(readFileSync(file), { defaultEncoding: 'utf-8', maxBytes: 3 });
  if (text.includes('\ufffd')) throw new Error(`--script: ${file} is not UTF-8. Save it as that.`);
  return text;
}
