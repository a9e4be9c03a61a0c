import { bundledSources, bundlePath } from '../definitions/bundle.js';
import { loadDefinitions } from '../definitions/load.js';
import { packageName } from '../definitions/project.js';
import type { Bundle } from '../model/bundle.js';
import type { Problem } from '../model/problem.js';
import type { Options } from '../options.js';
import { hostZone } from '../schedule/host-zone.js';
import { secretsIn } from './bundle-secrets.js';

/** What a bundle is to hold. Paths start at the site's root. */
export interface BundleContent extends Omit<Bundle, 'modules'> {
  modules: string[];
  /** The modules that run in a process of their own, and so have to be files. */
  isolated: string[];
  problems: Problem[];
  /** The lines of `sources` that seem to hold a secret. */
  secrets: Problem[];
}

/** Reads the definitions from disk, and finds their modules. It imports none and touches no state. */
export async function collectBundle(options: Options & { root: string }): Promise<BundleContent> {
  const { root, timezone = hostZone() } = options;
  const request = { ...options, bundle: undefined, timezone, seed: '', now: Date.now() };
  const { jobs, files, problems } = await loadDefinitions(request);
  const modules = (isolate: boolean) => {
    const actions = jobs.flatMap((job) => (job.settings.isolate === isolate ? job.action : []));
    const paths = actions.flatMap((action) => (action.type === 'module' ? action.path : []));
    return [...new Set(paths.map((path) => bundlePath(root, path)))].sort();
  };
  const site = packageName(root) ?? null;
  const sources = bundledSources(root, files);
  const secrets = Object.values(sources)
    .flat()
    .flatMap((file) => secretsIn(root, file));
  return { site, sources, modules: modules(false), isolated: modules(true), problems, secrets };
}
