import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findTsconfig, upward } from '../../tools.js';

export interface Manifest {
  type?: string;
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

const TYPESCRIPT_SOURCE = /(?<!\.(d|config))\.[cm]?tsx?$/;

/** What a site's folder shows of how it is written. */
export class Project {
  readonly manifest: Manifest;

  constructor(readonly folder: string) {
    this.manifest = manifestAbove(folder);
  }

  has(path: string): boolean {
    return existsSync(join(this.folder, path));
  }

  hasFolder(path: string): boolean {
    return this.has(path) && statSync(join(this.folder, path)).isDirectory();
  }

  namesIn(path: string): string[] {
    return this.hasFolder(path) ? readdirSync(join(this.folder, path)) : [];
  }

  uses(dependency: string): boolean {
    return this.rangeOf(dependency) !== undefined;
  }

  /** Goes by the installed version, or else by the newest that the declared range allows. */
  isAtLeast(dependency: string, major: number, minor = 0): boolean {
    const installed = [...upward(this.folder)]
      .map((above) => join(above, 'node_modules', dependency, 'package.json'))
      .find(existsSync);
    const version = installed ? readJson(installed).version : this.rangeOf(dependency);
    const [, caret, ownMajor, ownMinor] = /(\^)?(\d+)(?:\.(\d+))?/.exec(String(version)) ?? [];
    if (Number(ownMajor) !== major) return Number(ownMajor ?? Infinity) > major;
    return caret !== undefined || Number(ownMinor ?? Infinity) >= minor;
  }

  /** A framework compiles TypeScript by itself, so there a tsconfig.json is enough. */
  isTypeScript(hasCompiler: boolean): boolean {
    if (this.has('tsconfig.json') && (hasCompiler || this.uses('typescript'))) return true;
    const names = ['.', 'src'].flatMap((folder) => this.namesIn(folder));
    return names.some((name) => TYPESCRIPT_SOURCE.test(name));
  }

  /** What stands for `.ts` in a relative import: itself, `.js` or nothing. */
  get importEnding(): string {
    const options = findTsconfig(this.folder)?.options;
    if (options?.allowImportingTsExtensions || options?.rewriteRelativeImportExtensions)
      return '.ts';
    if (/bundler|preserve|commonjs/i.test(`${options?.module} ${options?.moduleResolution}`))
      return '';
    // With no compiler, Node strips the types itself and wants the file's own name.
    return !options && !this.uses('tsx') && !this.uses('typescript') ? '.ts' : '.js';
  }

  private rangeOf(dependency: string): string | undefined {
    return this.manifest.dependencies?.[dependency] ?? this.manifest.devDependencies?.[dependency];
  }
}

/** The package.json by which Node tells the kind of a .js file in this folder. */
export function manifestAbove(folder: string): Manifest {
  const file = [...upward(folder)].map((above) => join(above, 'package.json')).find(existsSync);
  return file === undefined ? {} : readJson(file);
}

function readJson(file: string): Manifest & { version?: string } {
  try {
    return Object(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch {
    throw new Error(`${file} is not valid JSON. Fix it first, since it sets the module type.`);
  }
}
