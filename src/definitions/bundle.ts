import { readFileSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import type { Bundle, BundledFile } from '../model/bundle.js';
import { resolvePath } from '../model/home.js';
import type { Problem } from '../model/problem.js';
import { bundledCopy } from './bundled-copy.js';
import type { Owner } from './parsed-file.js';

/** A definition file that a load has read. Manifests do not count. */
export interface LoadedFile {
  /** A key of `Bundle.sources`. */
  source: string;
  file: string;
  owner: Owner;
}

export const PACKAGE_SOURCE = 'package:';

export const bundlePath = (root: string, path: string): string =>
  relative(root, resolvePath(path, root)).split(sep).join('/') || '.';

/** Reads the files, in the form in which a bundle carries them. */
export function bundledSources(
  root: string,
  files: readonly LoadedFile[],
): Record<string, BundledFile[]> {
  const sources = new Map<string, BundledFile[]>();
  for (const { source, file, owner } of files) {
    const [path, folder] = [bundlePath(root, file), bundlePath(root, owner.folder)];
    const carried = { path, package: owner.name, folder, bytes: bundledCopy(file) };
    sources.set(source, [...(sources.get(source) ?? []), carried]);
  }
  return Object.fromEntries(sources);
}

/** Warns of each file, among those read from disk, that a build with this bundle would not have. */
export function outdatedFiles(
  root: string,
  bundle: Bundle,
  files: readonly LoadedFile[],
): Problem[] {
  // Git may change the line ends at a checkout.
  const plain = (bytes: string) => bytes.replaceAll('\r', '');
  const isBundled = ({ source, file }: LoadedFile) => {
    const copy = bundle.sources[source]?.find(({ path }) => resolve(root, path) === file);
    const isSame = (bytes: string) => copy !== undefined && plain(copy.bytes) === plain(bytes);
    // Most files are carried whole, and comparing those loads no decoder.
    return isSame(readFileSync(file, 'latin1')) || isSame(bundledCopy(file));
  };
  const message =
    'This file is used as it is on disk, but the bundle has another version of it, or none. Run "visitcron bundle" before the next build, or delete the file if it is left from an earlier deploy.';
  return files
    .filter((file) => !isBundled(file))
    .map(({ file }) => ({ level: 'warning', kind: 'definition', file, message }));
}

/** The bundle's modules, by their absolute paths. */
export function bundledModules(root: string, bundle: Bundle | undefined) {
  const modules = Object.entries(bundle?.modules ?? {});
  return new Map(modules.map(([path, load]) => [resolve(root, path), load]));
}
