import { dirname, resolve } from 'node:path';
import { type DeclaredFile, emptyFile, type ParsedFile } from './parsed-file.js';
import { isInside, leadsOut } from './paths.js';
import { LineError, type Report } from './report.js';
import { lineCounter } from './text.js';
import type { Element } from './xml.js';

const MAX_FILES = 1000;

/** Reads the `cronjobs` key of a package.json: a path, or a list of them. */
export function readPackageJson(text: string, report: Report): ParsedFile {
  const lineAt = lineCounter(text);
  let content: { name?: unknown; cronjobs?: unknown } | null;
  try {
    content = JSON.parse(text);
  } catch (error) {
    // The parser's message can quote the file, and a package.json can hold a token.
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    throw new LineError(lineAt(Number(position ?? text.length - 1)), 'This is not valid JSON.');
  }
  const line = lineAt(text.search(/"cronjobs"\s*:/));
  const files = [content?.cronjobs ?? []].flat().map((path) => {
    if (typeof path === 'string' && path.trim() !== '') return declared(path.trim(), line, report);
    throw new LineError(line, '"cronjobs" must be the path of a file, such as "cronjobs.xml".');
  });
  return manifestOf((typeof content?.name === 'string' && content.name) || null, files, report);
}

/** Reads the install instructions of a package.xml. Those for updates are ignored. */
export function readPackageXml(root: Element, report: Report): ParsedFile {
  const typeOf = (element: Element) => element.attributes.get('type')?.toLowerCase();
  const files = root.children
    .filter((child) => child.name === 'instructions' && (typeOf(child) ?? 'install') === 'install')
    .flatMap(({ children }) => children)
    .flatMap((step) => {
      const modern = step.name === 'instruction' && typeOf(step) === 'cronjob';
      if (!modern && step.name !== 'cronjobs') return [];
      const path = step.text.trim() || (modern ? 'cronjob.xml' : 'cronjobs.xml');
      return declared(path, step.line, report);
    });
  return manifestOf(root.attributes.get('name') || null, files, report);
}

function manifestOf(name: string | null, files: DeclaredFile[], report: Report): ParsedFile {
  const extra = files[MAX_FILES];
  if (extra) throw new LineError(extra.line, `A package can declare at most ${MAX_FILES} files.`);
  return { ...emptyFile(report), manifest: { name, files } };
}

function declared(written: string, line: number, report: Report): DeclaredFile {
  const folder = dirname(report.file);
  const path = resolve(folder, written.replaceAll('\\', '/'));
  if (isInside(folder, path)) return { path, line };
  throw new LineError(line, leadsOut(written, folder));
}
