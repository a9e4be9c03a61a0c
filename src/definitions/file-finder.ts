import { dirname, join, resolve } from 'node:path';
import type { Bundle, BundledFile } from '../model/bundle.js';
import { resolvePath } from '../model/home.js';
import type { Problem } from '../model/problem.js';
import { show } from '../schedule/error.js';
import { bundlePath, type LoadedFile, PACKAGE_SOURCE } from './bundle.js';
import { type Disk, realPath } from './disk.js';
import type { Owner, ParsedFile } from './parsed-file.js';
import { isInside } from './paths.js';
import { findPnpPackage, pnpManifestOf } from './plug-n-play.js';
import { upward } from './project.js';

const PACKAGE_NAME = /^(@[^/\\.][^/\\]*\/)?[^/\\.@][^/\\]*$/;
const MANIFEST = /^package\./i;

/** Finds and reads the files that the site names, and the files that those name. */
export class FileFinder {
  /** By real path, so that a file reached in two ways is loaded once. */
  readonly files = new Map<string, LoadedFile & { parsed: ParsedFile; isCopy: boolean }>();
  /** The folders of packages whose manifest is broken, so that their files are not known. */
  readonly brokenPackages: string[] = [];
  readonly problems: Problem[] = [];
  private readonly site: Owner;
  /** The entry of `definitions` or `packages` that is being followed. */
  private source = '.';

  constructor(
    root: string,
    private readonly disk: Disk,
    private readonly read: (file: string, owner: Owner, copy?: Buffer) => Promise<ParsedFile>,
    private readonly bundle?: Bundle,
  ) {
    this.site = { name: null, folder: root };
  }

  /** With no `definitions`, it reads the default files of the root. */
  async addAll(definitions?: string | readonly string[], packages: readonly string[] = []) {
    if (definitions === undefined) await this.addSource('.', () => this.addDefaults());
    for (const path of [definitions ?? []].flat()) {
      await this.addSource(bundlePath(this.site.folder, path), () => this.addPath(path));
    }
    for (const name of packages) {
      await this.addSource(PACKAGE_SOURCE + name, () => this.addPackage(name));
    }
  }

  /** A bundle's copies stand in only if none of the files is there, so that an edit on disk counts. */
  private async addSource(source: string, addFromDisk: () => Promise<void>): Promise<void> {
    this.source = source;
    const { sources = {} } = this.bundle ?? {};
    const copies = (Object.hasOwn(sources, source) && sources[source]) || [];
    const isOnDisk = ({ path }: BundledFile) => this.disk.isOnDisk(resolve(this.site.folder, path));
    if (copies.length === 0 || copies.some(isOnDisk)) return addFromDisk();
    for (const { path, package: name, folder, bytes } of copies) {
      const owner = { name, folder: resolve(this.site.folder, folder) };
      await this.addFile(resolve(this.site.folder, path), owner, Buffer.from(bytes, 'latin1'));
    }
  }

  /** The files of the root folder. An EXT.INI there may be another program's, so it is left out. */
  private async addDefaults(): Promise<void> {
    const { folder } = this.site;
    const names = this.disk.list(folder)?.filter((name) => !/\.ini$/i.test(name));
    if (names) await this.addFolder(folder, names);
    else {
      this.disk.watchContent(folder);
      this.error({ file: folder }, 'The root folder does not exist.');
    }
  }

  private async addPath(written: string): Promise<void> {
    const path = resolvePath(written, this.site.folder);
    const names = this.disk.list(path);
    if (names) {
      if (await this.addFolder(path, names)) return;
      this.error(
        { file: path },
        'The folder holds no cronjobs.xml, cronjob.xml or EXT.INI, and declares no jobs in a package.xml or package.json.',
      );
    } else if (this.disk.exists(path)) {
      const owner = this.ownerAt(dirname(path));
      const parsed = await this.addFile(path, owner);
      if (parsed.manifest || (parsed.failed && /package\.\w+$/i.test(path))) {
        await this.addDeclared(path, parsed);
      }
    } else this.error({ file: path }, 'This file or folder does not exist.');
  }

  private async addPackage(name: string): Promise<void> {
    const folder = PACKAGE_NAME.test(name) ? this.findPackage(name) : undefined;
    if (folder === undefined) {
      this.error(
        {},
        `The package ${show(name)} is not installed in ${this.site.folder}. Install it, or name a folder in "definitions".`,
      );
      return;
    }
    const manifests = (this.disk.list(folder) ?? []).filter((entry) => MANIFEST.test(entry));
    if (await this.addFolder(folder, manifests, name)) return;
    this.error(
      { file: join(folder, 'package.json'), line: 1 },
      `The package ${show(name)} declares no jobs. Add "cronjobs": "cronjobs.xml" here.`,
    );
  }

  private findPackage(name: string): string | undefined {
    const manifest = pnpManifestOf(this.site.folder);
    if (manifest !== undefined) {
      this.disk.watchContent(manifest);
      return findPnpPackage(name, this.site.folder);
    }
    for (const start of [this.site.folder, realPath(this.site.folder)]) {
      for (const above of upward(start)) {
        const folder = join(above, 'node_modules', name);
        if (['package.json', 'package.xml'].some((file) => this.disk.isFile(join(folder, file))))
          return folder;
      }
    }
    return undefined;
  }

  /** Says whether the folder declares anything. */
  private async addFolder(folder: string, names: string[], packageName?: string): Promise<boolean> {
    let owner: Owner | undefined;
    const manifests = names.filter((name) => MANIFEST.test(name));
    for (const name of manifests) {
      const file = join(folder, name);
      const parsed = await this.addFile(file, this.site);
      owner = (await this.addDeclared(file, parsed, packageName ?? owner?.name)) ?? owner;
      // Without the package's name, its files would come back under other ids.
      if (parsed.failed && !this.isRoot(folder)) return true;
    }
    for (const name of names.filter((entry) => !manifests.includes(entry))) {
      await this.addFile(join(folder, name), owner ?? this.ownerAt(folder));
    }
    return owner !== undefined || names.length > manifests.length;
  }

  /** Reads the files that a manifest names. Gives their owner, or undefined if it names none. */
  private async addDeclared(
    file: string,
    parsed: ParsedFile,
    name?: string | null,
  ): Promise<Owner | undefined> {
    const { manifest } = parsed;
    const folder = dirname(file);
    const owner = this.isRoot(folder)
      ? this.site
      : { name: name ?? manifest?.name ?? null, folder };
    if (!manifest) this.brokenPackages.push(owner.folder);
    for (const { path, line } of manifest?.files ?? []) {
      if (this.disk.exists(path)) await this.addFile(path, owner);
      else this.error({ file, line }, `The declared file ${path} does not exist.`);
    }
    return manifest?.files.length === 0 ? undefined : owner;
  }

  private async addFile(file: string, owner: Owner, copy?: Buffer): Promise<ParsedFile> {
    const key = realPath(file);
    const known = this.files.get(key);
    this.disk.watchContent(file);
    // A package's claim to a file wins, in whichever order the two ways were given.
    if (known && (known.owner.name !== null || owner.name === null)) return known.parsed;
    const parsed = await this.read(file, owner, copy);
    this.files.set(key, { source: this.source, file, owner, parsed, isCopy: copy !== undefined });
    return parsed;
  }

  private isRoot(folder: string): boolean {
    return realPath(folder) === realPath(this.site.folder);
  }

  private ownerAt(folder: string): Owner {
    return isInside(this.site.folder, folder) ? this.site : { name: null, folder };
  }

  private error(place: Pick<Problem, 'file' | 'line'>, message: string): void {
    this.problems.push({ level: 'error', kind: 'definition', ...place, message });
  }
}
