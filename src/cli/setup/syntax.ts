import { posix } from 'node:path';

/** How a site's files import and export. */
export class Syntax {
  constructor(
    readonly isModule: boolean,
    /** What stands for `.ts` in a relative import. */
    private readonly importEnding: string,
  ) {}

  importing(what: string, from: string): string {
    return this.isModule ? `import ${what} from '${from}';` : `const ${what} = require('${from}');`;
  }

  get exporting(): string {
    return this.isModule ? 'export default' : 'module.exports =';
  }

  /** How a file in `folder` names `file`. Both are paths from the site's root. */
  specifier(folder: string, file: string): string {
    const path = posix.relative(folder, file).replace(/\.([cm]?)ts$/, (ending, kind) => {
      if (this.importEnding === '.ts') return ending;
      return kind ? `.${kind}js` : this.importEnding;
    });
    return path.startsWith('../') ? path : `./${path}`;
  }
}
