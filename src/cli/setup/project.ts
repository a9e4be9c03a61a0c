import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { upward } from '../../tools.js';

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

  namesIn(path: string): string[] {
    return this.has(`${path}/.`) ? readdirSync(join(this.folder, path)) : [];
  }

  uses(dependency: string): boolean {
    return this.rangeOf(dependency) !== undefined;
  }

  /** That of the installed version, or else of the declared one. Infinity for such as "latest". */
  majorOf(dependency: string): number {
    const installed = [...upward(this.folder)]
      .map((above) => join(above, 'node_modules', dependency, 'package.json'))
      .find(existsSync);
    const version = installed ? readJson(installed).version : this.rangeOf(dependency);
    return Number(/\d+/.exec(String(version))?.[0] ?? Infinity);
  }

  /** A framework compiles TypeScript by itself, so there a tsconfig.json is enough. */
  isTypeScript(hasCompiler: boolean): boolean {
    if (this.has('tsconfig.json') && (hasCompiler || this.uses('typescript'))) return true;
    const names = ['.', 'src'].flatMap((folder) => this.namesIn(folder));
    return names.some((name) => TYPESCRIPT_SOURCE.test(name));
  }

  /** What stands for `.ts` in a relative import: itself, `.js` or nothing. */
  get importEnding(): string {
    const file = join(this.folder, 'tsconfig.json');
    const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
    const settings = text.replace(/^\s*\/[/*].*/gm, '');
    if (/"(allowImportingTs|rewriteRelativeImport)Extensions"\s*:\s*true/.test(settings))
      return '.ts';
    if (/"module(Resolution)?"\s*:\s*"(bundler|preserve|commonjs)"/i.test(settings)) return '';
    // With no compiler, Node strips the types itself and wants the file's own name.
    return text === '' && !this.uses('tsx') && !this.uses('typescript') ? '.ts' : '.js';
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
