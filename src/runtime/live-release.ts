import { existsSync } from 'node:fs';
import { isAbsolute, sep } from 'node:path';
import { packageName, resolveLinks, startsAt, upward } from '../definitions/project.js';
import {
  differByVersion,
  sitePathOf,
  throughCurrentLink,
  withoutRelease,
} from '../definitions/releases.js';
import type { Poller } from '../engine/poller.js';
import type { Action, CommandAction } from '../model/action.js';
import type { Settings, SiteRoot } from '../store/contract.js';
import { type Identity, identify } from '../store/file/label.js';

/**
 * Stored actions hold absolute paths into the release folder that made them. This moves such paths
 * into the release that is live, at the time of their use, so nothing stored has to be rewritten.
 */
export class LiveRelease {
  readonly site: Identity;
  private readonly link: string | null;
  /** The live release by the link and by the store when this process opened. A change means a deploy. */
  private readonly linkedAtStart: string | null;
  private latestAtStart: string | undefined;

  /** `given` is the option `root`, which may be the project's build output. */
  constructor(
    private readonly given: string,
    private readonly settings: () => Settings,
  ) {
    this.site = identify(given);
    this.link = throughCurrentLink(this.site.real);
    this.linkedAtStart = this.link && resolveLinks(this.link);
  }

  /** Lists this folder in the store: last if the site runs from it, which makes it the live one. */
  async announce(poller: Poller, guest: boolean): Promise<void> {
    const { roots = [] } = poller.settings;
    const { root, name } = this.site;
    const isOwn = (other: SiteRoot) => other.root === root && other.name === name;
    if (guest) {
      // With --state-dir, a folder that is no package can be any folder at all.
      if (name && !roots.some(isOwn)) await poller.configure({ roots: [{ root, name }, ...roots] });
    } else if (!roots.slice(-1).some(isOwn)) {
      // Those under releases/ are known by their path, and would only make the list grow.
      const isImplied = (other: SiteRoot) =>
        isOwn(other) || (withoutRelease(other.root) !== other.root && this.isSibling(other.root));
      await poller.configure({ roots: [...roots.filter((r) => !isImplied(r)), { root, name }] });
    }
    this.latestAtStart = poller.settings.roots?.at(-1)?.root;
  }

  readonly follow = <Stored extends Action>(stored: Stored): Stored => {
    const action: Action = stored;
    if (action.type === 'module') return { ...stored, path: this.module(action.path) };
    if (action.type !== 'command' && action.type !== 'url') return stored;
    const capture = action.capture && { ...action.capture, path: this.moved(action.capture.path) };
    return { ...stored, capture, ...(action.type === 'command' && this.command(action)) };
  };

  private module(stored: string): string {
    const path = this.moved(stored);
    return this.builtOnly(path) ?? path;
  }

  /** Only arguments in the command's own release move: one that names another release means it. */
  private command({ command, cwd: stored }: CommandAction) {
    const cwd = this.moved(stored);
    if (typeof command === 'string') return { cwd };
    const own = this.releaseOf(stored);
    const words = command.map((word) => {
      const flag = /^[\w.-]+=/.exec(word)?.[0] ?? '';
      const path = word.slice(flag.length);
      return own && startsAt(own, path) ? flag + this.moved(path) : word;
    });
    const needsOutput = words.some(
      (word) => word.includes('.') && this.builtOnly(cwd + sep + word),
    );
    return { command: words, cwd: needsOutput && cwd === this.site.root ? this.given : cwd };
  }

  /** The path in the build output, for a file that the project has only as a source. */
  private builtOnly(path: string): string | undefined {
    const { root } = this.site;
    if (this.given === root || !startsAt(root, path) || existsSync(path)) return undefined;
    const built = this.given + path.slice(root.length);
    return existsSync(built) ? built : undefined;
  }

  private moved(path: string): string {
    const release = this.releaseOf(path);
    return release === undefined ? path : this.liveRoot() + path.slice(release.length);
  }

  /** This process's own, unless a deploy has come since it opened. */
  private liveRoot(): string {
    const linked = this.link && resolveLinks(this.link);
    const latest = this.settings().roots?.at(-1)?.root;
    const news = [linked !== this.linkedAtStart && linked, latest !== this.latestAtStart && latest];
    return news.find((root) => root && existsSync(root) && this.isRelease(root)) || this.site.root;
  }

  private releaseOf(path: string): string | undefined {
    const { root } = this.site;
    if (!isAbsolute(path)) return undefined;
    return startsAt(root, path) ? root : [...upward(path)].find((each) => this.isRelease(each));
  }

  private isRelease(folder: string): boolean {
    const { root, real, name } = this.site;
    // Two programs that share a store on purpose, such as a site and its worker, are no releases.
    const isListed = (other: SiteRoot) =>
      other.root === folder && other.name === name && (!!name || differByVersion(folder, root));
    return folder === real || this.settings().roots?.some(isListed) || this.isSibling(folder);
  }

  /** Whether its path alone shows the folder to be a release of this site. */
  private isSibling(folder: string): boolean {
    const { root, real, place, name } = this.site;
    const depth = folder.split(sep).length;
    if (![root, real].some((own) => own.split(sep).length === depth)) return false;
    if (sitePathOf(resolveLinks(folder)) !== place) return false;
    return !existsSync(folder) || packageName(folder) === name;
  }
}
