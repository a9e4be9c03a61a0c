import { execFile } from 'node:child_process';

/** Node starts its report of a syntax error with the file and line, the source, and a caret. */
const placeIn = (report = '') => /^(.+:\d+)\r?\n.*\r?\n[ \t]*\^*\r?\n/.exec(report)?.[1];

/** Such as ` (/site/jobs/a.js:2)`, or nothing if the error is of another kind or Node does not say. */
export async function placeOfSyntaxError(error: unknown, file: string): Promise<string> {
  const { name, stack } = Object(error);
  if (name !== 'SyntaxError') return '';
  const place = placeIn(stack);
  return place ? ` (${place})` : placeByCheck(file);
}

/** The same for a file whose error has lost its place. */
export async function placeByCheck(file: string): Promise<string> {
  const place = placeIn(await checkSyntax(file).catch(() => ''));
  return place ? ` (${place})` : '';
}

/** The error of an ES module has no place, but `node --check` prints it, and runs no code. */
async function checkSyntax(file: string): Promise<string> {
  if (process.versions.bun || process.versions.deno || !/\.[cm]?js$/.test(file)) return '';
  const options = { env: { ...process.env, NODE_OPTIONS: '' }, timeout: 5000, windowsHide: true };
  return new Promise((resolve) => {
    execFile(process.execPath, ['--check', file], options, (_, __, stderr) => resolve(stderr));
  });
}
