import { join, resolve, sep } from 'node:path';

export const startsAtHome = (path: string): boolean =>
  path === '~' || path.startsWith('~/') || path.startsWith(`~${sep}`);

/** Loaded on demand, since this file is part of a site's start. */
const homedir = () => process.getBuiltinModule('node:os').homedir();

export const expandHome = (path: string): string =>
  startsAtHome(path) ? join(homedir(), path.slice(1)) : path;

/** A path that a person wrote, made absolute. A leading `~/` is the home folder, as in a shell. */
export const resolvePath = (path: string, base = '.'): string => resolve(base, expandHome(path));
