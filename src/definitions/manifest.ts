import { dirname, resolve } from 'node:path';
import { quote } from './fields.js';
import { isInside } from './paths.js';
import { emptyReading, type Reading } from './reading.js';
import { LineError, type Report } from './report.js';
import { Lines } from './text.js';
import type { Element } from './xml.js';

/** Reads the `cronjobs` key of a package.json: a path, or a list of them. */
export function readPackageJson(text: string, report: Report): Reading {
  const lineAt = (position: number) => new Lines(text).at(position);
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
  const name = typeof content?.name === 'string' ? content.name : '';
  return { ...emptyReading(report.problems), manifest: { name: name || null, files } };
}

/** Reads the install instructions of a package.xml. All others are none of our business. */
export function readPackageXml(root: Element, report: Report): Reading {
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
  const name = root.attributes.get('name') || null;
  return { ...emptyReading(report.problems), manifest: { name, files } };
}

const MAX_FILES = 1000;

export function checkFileCount({ manifest }: Reading): void {
  const extra = manifest?.files[MAX_FILES];
  if (extra) throw new LineError(extra.line, `A package can declare at most ${MAX_FILES} files.`);
}

function declared(written: string, line: number, report: Report): { path: string; line: number } {
  const folder = dirname(report.file);
  const path = resolve(folder, written.replaceAll('\\', '/'));
  if (isInside(folder, path)) return { path, line };
  throw new LineError(
    line,
    `${quote(written)} leads out of its package. Write a path inside ${folder}.`,
  );
}
