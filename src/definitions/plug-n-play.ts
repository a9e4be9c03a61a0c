// Yarn's Plug'n'Play has no node_modules. It hooks into Node, and keeps the packages in zip files.
import { existsSync } from 'node:fs';
import Module from 'node:module';
import { join, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';

/** The part of https://yarnpkg.com/advanced/pnpapi that is used here. */
interface PnpApi {
  resolveToUnqualified(request: string, issuer: string): string | null;
}

/** Undefined if this process does not run under Plug'n'Play, or `folder` has no such package. */
export function findPnpPackage(name: string, folder: string): string | undefined {
  if (!process.versions.pnp) return undefined;
  const { findPnpApi } = Module as { findPnpApi?(path: string): PnpApi | null };
  const issuer = join(folder, sep);
  try {
    const found = findPnpApi?.(issuer)?.resolveToUnqualified(name, issuer);
    return found ? resolve(found) : undefined;
  } catch {
    return undefined;
  }
}

/** The file that maps `folder` to its packages. It changes when a package does. */
export function pnpManifestOf(folder: string): string | undefined {
  return findPnpPackage('pnpapi', folder);
}

/** The NODE_OPTIONS by which another Node process finds the packages of `folder`. */
export function pnpOptions(folder: string): string[] {
  const manifest = pnpManifestOf(folder);
  if (manifest === undefined) return [];
  const loader = join(manifest, '../.pnp.loader.mjs');
  const forImports = existsSync(loader) ? [`--experimental-loader ${pathToFileURL(loader)}`] : [];
  return [`--require ${JSON.stringify(manifest)}`, ...forImports];
}
