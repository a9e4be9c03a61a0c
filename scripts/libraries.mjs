// Copies a few libraries into dist/lib/, as one file each, with their licences beside them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { findBuiltins } from './find-builtins.mjs';

/**
 * Shared hosts count files, and these would install 1,400. Any other library stays a dependency,
 * so that a site gets its fixes without waiting for a release of ours.
 */
export const BUNDLED = ['cronstrue', 'encoding-sniffer', 'kysely'];

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

/** npm puts the same version of a library in several folders, which would each be bundled. */
const oneCopyEach = () => {
  const folders = new Map();
  return {
    name: 'one-copy-each',
    async resolveId(specifier, importer, options) {
      const found = await this.resolve(specifier, importer, options);
      const folder = PACKAGE_FOLDER.exec(found?.id)?.[0];
      if (!folder) return found;
      const title = titleOf(folder);
      if (!folders.has(title)) folders.set(title, folder);
      return { ...found, id: folders.get(title) + found.id.slice(folder.length) };
    },
  };
};

function titleOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return `${name} ${version}`;
}

function noticeOf(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${folder} has no licence file, so it cannot be bundled.`);
  const title = titleOf(folder);
  return `${title}\n${'='.repeat(title.length)}\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`;
}

export async function bundleLibraries() {
  const outputs = await Promise.all(
    BUNDLED.map((name) =>
      build({
        input: { [name]: fileURLToPath(import.meta.resolve(name)) },
        platform: 'node',
        transform: { target: 'node20' },
        plugins: [oneCopyEach(), findBuiltins()],
        experimental: { attachDebugInfo: 'none' },
        output: { dir: 'dist/lib', format: 'cjs', comments: false },
      }),
    ),
  );
  const modules = outputs.flatMap(({ output }) => output.flatMap(({ moduleIds }) => moduleIds));
  const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
  const notices = [...folders].map(noticeOf).sort();
  const intro = 'The files in this folder are built from these packages, under these licences.\n';
  writeFileSync('dist/lib/LICENSES.txt', [intro, ...notices].join('\n\n'));
}
