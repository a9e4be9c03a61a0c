import { existsSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { counted } from '../../format.js';
import type { Bundle, Options } from '../../index.js';
import { collectBundle, formatProblem, importFile, PACKAGE_SOURCE } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { requireSite, type SiteLocation } from '../locate.js';
import { Relayed } from '../relay.js';
import { BundleFile } from '../setup/bundle-file.js';
import { oneLine } from '../text.js';

const ON_SECRETS =
  'A bundle gets committed and shipped. Move such a job to "jobs" in the config, and take the secret from process.env. If it may be published, add --allow-secrets.';

export async function bundle(
  context: CommandContext,
  flags: { allowSecrets?: boolean },
): Promise<void> {
  const { terminal } = context;
  const site = requireSite(context.siteFlags);
  if (site.config === null) throw new Error('A bundle needs a config. Run "visitcron init".');
  const file = new BundleFile(site.config, site.folder);
  // The config imports the file, which may have been left out of the repository.
  if (!existsSync(file.path)) file.write(site.folder, { site: null, sources: {}, modules: [] });

  const { options, kept } = await optionsOf(context, site, file);
  const content = await collectBundle(options);
  // A handler may be added when the site starts, so one that is missing here stops no build.
  const errors = content.problems.filter((p) => p.level === 'error' && p.kind !== 'handler');
  const secrets = flags.allowSecrets ? [] : content.secrets;
  if (errors.length + secrets.length > 0) {
    const lines = [...errors, ...secrets].map(formatProblem);
    if (secrets.length > 0) lines.push(ON_SECRETS);
    throw new Error(['The bundle was not changed.', ...lines].join('\n'));
  }
  const modules = [...new Set([...content.modules, ...kept])].sort();
  file.write(options.root, { ...content, modules });

  for (const problem of content.problems) terminal.note(formatProblem(problem));
  for (const path of content.isolated) {
    terminal.note(`${path} runs isolated, so deploy that file and what it imports with the build.`);
  }
  const files = Object.values(content.sources).flatMap((some) => some.map(({ path }) => path));
  const { syntax } = file;
  const line = syntax.importing('bundle', syntax.specifier('.', basename(file.path)));
  const held = `${counted(files.length, 'definition file')} and ${counted(modules.length, 'module')}`;
  terminal.answer({ file: file.path, files, modules }, [
    oneLine(`${relative(site.folder, file.path)} carries ${held}.`),
    ...(file.isUsed ? [] : [`Add "${line}" to the config, and "bundle" to its options.`]),
  ]);
}

/** A config can need what only the framework has. The last bundle then tells what the site names. */
async function optionsOf(context: CommandContext, site: SiteLocation, file: BundleFile) {
  try {
    return { options: (await context.loadCron(site)).options, kept: [] };
  } catch (error) {
    if (error instanceof Relayed) throw error;
    const exported = (await importFile(file.path, { isEntry: true })).default as Bundle;
    const last: Bundle = Reflect.get(exported, 'default') ?? exported;
    const keys = Object.keys(last.sources);
    if (keys.length === 0) throw error;
    context.terminal.note((error as Error).message);
    context.terminal.note(
      'So "definitions" and "packages" are taken to be as they were last time.',
    );
    const [packages, paths] = [true, false].map((isPackage) =>
      keys.filter((key) => key.startsWith(PACKAGE_SOURCE) === isPackage),
    );
    // The default files have the key ".". Named outright, that folder would give its EXT.INI too.
    const hasIni = last.sources['.']?.some(({ path }) => /\.ini$/i.test(path));
    const isDefault = !hasIni && paths?.every((path) => path === '.');
    const options: Options & { root: string } = {
      root: site.folder,
      definitions: isDefault ? undefined : paths,
      packages: packages?.map((key) => key.slice(PACKAGE_SOURCE.length)),
    };
    const kept = Object.keys(last.modules).filter((path) => existsSync(resolve(site.folder, path)));
    return { options, kept };
  }
}
