import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import type { BundleContent } from '../../tools.js';
import { Project } from './project.js';
import { Syntax } from './syntax.js';

const IMPORT = /(from\s*|require\()['"]\.\/visitcron\.bundle(\.\w+)?['"]/;
const ESCAPES: Record<string, string> = { '\n': '\\n', '\t': '\\t', "'": "\\'", '\\': '\\\\' };

/** In ASCII alone, so that no editor or build can change what it holds. */
function literal(text: string | null): string {
  if (text === null) return 'null';
  const asCode = (char: string) =>
    ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replace(/[^ -~]|['\\]/g, asCode)}'`;
}

/** The module beside a site's config that carries its jobs into a build. */
export class BundleFile {
  readonly path: string;
  /** The config imports it. */
  readonly isUsed: boolean;
  /** That of the config, since the site's compiler is known to accept it. */
  readonly syntax: Syntax;

  constructor(config: string, siteFolder: string) {
    this.path = join(dirname(config), `visitcron.bundle${extname(config)}`);
    const text = readFileSync(config, 'utf8');
    const found = IMPORT.exec(text);
    this.isUsed = found !== null;
    const isOfTypeScript = found && config.endsWith('.ts');
    const ending = isOfTypeScript ? (found[2] ?? '') : new Project(siteFolder).importEnding;
    this.syntax = new Syntax(/^\s*(import|export)\s/m.test(text), ending);
  }

  /** It leaves a file alone that is up to date, since a write would restart a dev server. */
  write(root: string, content: Pick<BundleContent, 'site' | 'sources' | 'modules'>): void {
    const sources = Object.entries(content.sources).flatMap(([source, files]) => [
      `    ${literal(source)}: [`,
      ...files.flatMap((file) => [
        '      {',
        ...Object.entries(file).map(([key, value]) => `        ${key}: ${literal(value)},`),
        '      },',
      ]),
      '    ],',
    ]);
    const modules = content.modules.map(
      (path) => `    ${literal(path)}: () => import(${literal(this.specifier(root, path))}),`,
    );
    // Without the type, tsc would have to name the modules in a declaration file.
    const type = this.path.endsWith('ts') ? ": import('visitcron').Bundle" : '';
    const text = [
      '// @ts-nocheck',
      '/* eslint-disable */',
      '// Written by "visitcron bundle", which has to run before each build. Do not edit it.',
      `const bundle${type} = {`,
      `  site: ${literal(content.site)},`,
      ...['  sources: {', ...sources, '  },', '  modules: {', ...modules, '  },', '};'],
      `${this.syntax.exporting} bundle;\n`,
    ].join('\n');
    if (!existsSync(this.path) || readFileSync(this.path, 'utf8') !== text) {
      writeFileSync(this.path, text);
    }
  }

  /** A package's module goes by the package's name, unless its `exports` hide the file. */
  private specifier(root: string, path: string): string {
    const inPackage = /.*(?:^|\/)node_modules\/(.+)/.exec(path)?.[1];
    if (inPackage && this.resolves(inPackage, resolve(root, path))) return inPackage;
    const way = relative(dirname(this.path), resolve(root, path));
    return this.syntax.specifier('.', way.split(sep).join('/'));
  }

  private resolves(specifier: string, file: string): boolean {
    try {
      return createRequire(this.path).resolve(specifier) === realpathSync(file);
    } catch {
      return false;
    }
  }
}
