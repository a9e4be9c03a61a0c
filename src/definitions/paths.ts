import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { Action, Capture } from '../model/action.js';
import { FieldError, filledText, quote } from './checks.js';

const onWindows = process.platform === 'win32';

function isWindowsPath(path: string): boolean {
  return !onWindows && (/^[a-z]:[\\/]/i.test(path) || (path.includes('\\') && path[0] !== '/'));
}

/** An absolute path. A Windows path on another system stays as written, for `checkPaths`. */
export function parsePath(value: unknown, field: string, folder: string): string {
  const path = filledText(value, field);
  if (/\p{Cc}/u.test(path)) {
    throw new FieldError(field, `${field} must not hold control characters.`);
  }
  return isWindowsPath(path) ? path : resolve(folder, path);
}

export function parseCapture(value: unknown, folder: string): Capture | null {
  if (value === undefined || value === null) return null;
  const written = filledText(value, 'capture').trim();
  const path = written.replace(/^>>?/, '').trim();
  // Replacing the null device with a file would break every program that uses it.
  if (/^(\/dev\/null|nul)$/i.test(path)) return null;
  if (path === '' || path.startsWith('>') || path.endsWith('/')) {
    throw new FieldError('capture', 'capture must name a file, as ">file" or ">>file".');
  }
  return { path: parsePath(path, 'capture', folder), append: written.startsWith('>>') };
}

/** The program of a command, and the files that a shell would create for it. */
function pathsOf(command: string | string[]): string[] {
  if (typeof command !== 'string') return command.slice(0, 1);
  const program = /^\s*(?:"([^"]*)|([^\s=]+)(?=\s|$))/.exec(command);
  const targets = command.match(/(?<=>\s?"?)[a-z]:\\[^\s"]*/gi) ?? [];
  // To a shell, a backslash at either end of a word is an escape.
  const name = (program?.[1] ?? program?.[2] ?? '').replace(/^\\(?=\w+$)|\\$/, '');
  return [name, ...targets];
}

/** Refuses a Windows path on another system, where it would make a strangely named file. */
export function checkPaths(action: Action): void {
  if (action.type === 'module') refuseWindowsPath(action.path, 'module');
  if (action.type === 'command') {
    for (const path of pathsOf(action.command)) refuseWindowsPath(path, 'command');
  }
  if ('capture' in action && action.capture) refuseWindowsPath(action.capture.path, 'capture');
}

function refuseWindowsPath(path: string, field: string): void {
  if (!isWindowsPath(path)) return;
  throw new FieldError(
    field,
    `${field} has the Windows path ${quote(path).replaceAll('\\\\', '\\')}, but this system is ${process.platform}. Write a path of this system.`,
  );
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}
