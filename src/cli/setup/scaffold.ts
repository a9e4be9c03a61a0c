import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';
import { collectBundle } from '../../tools.js';
import { configOf } from '../locate.js';
import { BUNDLE_COMMAND, bundleBeforeBuild } from './build-script.js';
import { BundleFile } from './bundle-file.js';
import { manifestAbove, type Project } from './project.js';
import { type FrameworkFile, type Layout, type Stack, stackOf } from './stacks.js';
import { Syntax } from './syntax.js';
import { config, cronjobs, handler, linesOf } from './templates.js';

const BUNDLERS = [
  'esbuild',
  'webpack',
  '@vercel/ncc',
  'rollup',
  'rolldown',
  'tsup',
  'tsdown',
  'vite',
];

/** Lines for the owner to add, to a file that was there already or, if that is null, to the app. */
export interface ManualEdit {
  file: string | null;
  lines: string[];
}

/** Writes a site's first files, and overwrites none. Paths start at the site's folder. */
export class Scaffold {
  readonly created: string[] = [];
  readonly kept: string[] = [];
  readonly changed: string[] = [];
  readonly manualEdits: ManualEdit[] = [];
  readonly advice: string[] = [];
  readonly stack: Stack;
  readonly isTypeScript: boolean;
  readonly configFile: string;
  private readonly layout: Layout;
  private readonly syntax: Syntax;
  private readonly isBuilt: boolean;
  private readonly ending: string;

  constructor(private readonly project: Project) {
    const stack = stackOf(project);
    const isFramework = stack.layout !== undefined;
    const isTypeScript = project.isTypeScript(isFramework);
    const isModule = project.manifest.type === 'module';
    this.stack = stack;
    this.isTypeScript = isTypeScript;
    this.isBuilt = isFramework || isTypeScript || BUNDLERS.some((name) => project.uses(name));
    const sources = isTypeScript && project.hasFolder('src') ? 'src' : '.';
    this.layout = stack.layout?.(project, isTypeScript) ?? { sources, files: [] };
    const importEnding = isFramework ? '' : project.importEnding;
    this.syntax = new Syntax(isModule || isTypeScript || isFramework, importEnding);
    // The command line loads these files too, and Node has to know them as ES modules.
    this.ending = isTypeScript ? '.ts' : isFramework && !isModule ? '.mjs' : '.js';
    const existing = configOf(project.folder);
    this.configFile = existing
      ? relative(project.folder, existing).split(sep).join('/')
      : this.inSources('visitcron.config');
  }

  async run(): Promise<void> {
    const { stack, syntax, configFile } = this;
    this.addFirstJob();
    await this.addConfig();
    for (const file of this.layout.files) this.addFrameworkFile(file);
    if (stack.app) {
      const lines = linesOf(stack.app, syntax, this.layout.sources, configFile);
      this.manualEdits.push({ file: null, lines });
    }
    for (const advice of [stack.advice, this.layout.advice]) if (advice) this.advice.push(advice);
  }

  private addFirstJob(): void {
    const { project, isTypeScript } = this;
    const definitions = project.namesIn('.').find((name) => /^cronjobs?\.xml$/i.test(name));
    if (definitions) return void this.kept.push(definitions);
    const job = this.inSources('jobs/hello');
    const isModule = manifestAbove(join(project.folder, dirname(job))).type === 'module';
    const syntax = this.ending === '.js' ? new Syntax(isModule, '') : this.syntax;
    // A module of that name that was there before must not start to run every five minutes.
    if (this.write(job, handler(syntax, isTypeScript))) this.write('cronjobs.xml', cronjobs(job));
  }

  private async addConfig(): Promise<void> {
    const { project, syntax, configFile, isBuilt } = this;
    const name = this.inSources('visitcron.bundle');
    const specifier = isBuilt ? syntax.specifier(this.layout.sources, name) : null;
    const isNew = this.write(configFile, config(syntax, specifier));
    if (!isBuilt) return;
    const bundle = new BundleFile(join(project.folder, configFile), project.folder);
    if (isNew) {
      bundle.write(project.folder, await collectBundle({ root: project.folder }));
      this.created.push(name);
    } else if (!bundle.isUsed) {
      this.advice.push(`Run "npx ${BUNDLE_COMMAND}", so that a build carries the jobs.`);
      return;
    }
    if (project.manifest.scripts?.build?.includes(BUNDLE_COMMAND)) return;
    if (bundleBeforeBuild(project)) this.changed.push('package.json');
    else this.advice.push(`Run "npx ${BUNDLE_COMMAND}" before each build.`);
  }

  private addFrameworkFile(file: FrameworkFile): void {
    const path = posix.normalize(file.path);
    const lines = linesOf(file, this.syntax, posix.dirname(path), this.configFile);
    const taken = [path, ...(file.alternatives ?? [])].flatMap((one) => this.withStem(one))[0];
    if (taken === undefined) {
      this.write(`${path}${this.isTypeScript ? '.ts' : '.js'}`, `${lines.join('\n')}\n`);
      return;
    }
    this.kept.push(taken);
    this.manualEdits.push({ file: taken, lines });
  }

  /** The files and folders that have this path, with any ending or none. */
  private withStem(path: string): string[] {
    const [folder, stem] = [posix.dirname(path), posix.basename(path)];
    return this.project
      .namesIn(folder)
      .filter((name) => name === stem || posix.parse(name).name === stem)
      .map((name) => posix.join(folder, name));
  }

  private inSources(stem: string): string {
    return posix.join(this.layout.sources, stem + this.ending);
  }

  private write(name: string, text: string): boolean {
    const path = join(this.project.folder, name);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      this.kept.push(name);
      return false;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
    this.created.push(name);
    return true;
  }
}
