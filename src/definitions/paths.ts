import { isAbsolute, relative, sep } from 'node:path';
import type { Action, Capture } from '../model/action.js';
import { resolvePath } from '../model/home.js';
import { show } from '../schedule/error.js';
import { fault, filledText } from './checks.js';

const onWindows = process.platform === 'win32';

function isWindowsPath(path: string): boolean {
  return !onWindows && (/^[a-z]:[\\/]/i.test(path) || (path.includes('\\') && path[0] !== '/'));
}

/** An absolute path. A Windows path on another system stays as written, for `checkPaths`. */
export function parsePath(value: unknown, field: string, folder: string): string {
  const path = filledText(value, field);
  if (/\p{Cc}/u.test(path)) {
    throw fault(field, 'must not hold control characters.');
  }
  return isWindowsPath(path) ? path : resolvePath(path, folder);
}

/** Null removes the `current` capture file, and undefined keeps it. */
export function parseCapture(value: unknown, folder: string, current: Capture | null = null) {
  if (value === undefined) return current;
  if (value === null) return null;
  const written = filledText(value, 'capture').trim();
  const path = written.replace(/^>>?/, '').trim();
  // Replacing the null device with a file would break every program that uses it.
  if (/^(\/dev\/null|nul)$/i.test(path)) return null;
  if (path === '' || path.startsWith('>') || path.endsWith('/')) {
    throw fault('capture', 'must name a file, as ">file" or ">>file".');
  }
  return { path: parsePath(path, 'capture', folder), append: written.startsWith('>>') };
}

/** The program of a command, and the files that a shell would create for it. */
function pathsInCommand(command: string | string[]): string[] {
  if (typeof command !== 'string') return (command[0] ?? '').trim().split(/\s/, 1);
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
    for (const path of pathsInCommand(action.command)) refuseWindowsPath(path, 'command');
    refuseWindowsPath(action.cwd, 'cwd');
  }
  if ('capture' in action && action.capture) refuseWindowsPath(action.capture.path, 'capture');
}

function refuseWindowsPath(path: string, field: string): void {
  if (!isWindowsPath(path)) return;
  throw fault(
    field,
    `has the Windows path ${show(path).replaceAll('\\\\', '\\')}, but this system is ${process.platform}. Write a path of this system.`,
  );
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export const leadsOut = (written: string, folder: string): string =>
  `${show(written)} leads out of its package. Write a path inside ${folder}.`;
