import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Definitions, loadDefinitions } from '../definitions/load.js';
import type { CacheStorage } from '../definitions/parse-cache.js';
import { projectOf } from '../definitions/project.js';
import { hasChanged, type Watched } from '../definitions/watched.js';
import type { Catalog, DefinitionLoader } from '../engine/jobs/registry.js';
import type { Reporter } from '../engine/reporter.js';
import { messageOf, type Problem } from '../model/problem.js';
import { hostZone, hostZoneWarning } from '../schedule/host-zone.js';
import { checkZone } from '../schedule/zone.js';
import type { Settings } from '../store/contract.js';
import { siteKey } from '../store/file/location.js';
import type { SiteOptions } from './facade.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10 * 60_000;

/**
 * The site's definitions, read again whenever a file or a handler has changed. A load with errors
 * is also tried again, ever less often, as the cause may have been a deploy or too many open files.
 */
export class SiteDefinitions implements DefinitionLoader {
  problems: Problem[] = [];
  zone: string | null = null;
  readonly named: string[] | null = null;
  private loaded: Definitions | undefined;
  private handlerCount = 0;
  private definitions: SiteOptions['definitions'];
  private seed: string | undefined;
  private retryIn = FIRST_RETRY_MS;
  /** On the clock of `performance.now()`. */
  private retryAt = Infinity;

  constructor(
    private readonly options: SiteOptions,
    private readonly reporter: Reporter,
    private readonly now: () => number,
    /** The files as they were while this process went by the idle cache. */
    private cached: Watched | null,
    private readonly cache: CacheStorage | undefined,
  ) {
    const { root, definitions } = options;
    if (definitions === undefined) return;
    this.named = [definitions].flat().map((path) => relative(projectOf(root), resolve(root, path)));
  }

  get watched(): Watched | undefined {
    return this.loaded?.watched;
  }

  async load(settings: Settings): Promise<Catalog | null> {
    const { root, options, guest } = this.options;
    // A tool has to know which jobs the site gives to a handler, or it would run their modules.
    const ofSite = (guest && settings.site?.handlers) || [];
    const standIns = Object.fromEntries(ofSite.map((name) => [name, () => {}]));
    const own = this.options.handlers ?? {};
    const handlers = ofSite.length > 0 ? { ...standIns, ...own } : own;
    const handlerCount = Object.keys(handlers).length;
    const definitions = this.options.definitions ?? this.definitionsOfSite(settings);
    // Taking a former store over brings its seed.
    const sameCode =
      isDeepStrictEqual(definitions, this.definitions) &&
      handlerCount === this.handlerCount &&
      (settings.seed ?? this.seed) === this.seed;
    const same = this.loaded !== undefined && sameCode && !hasChanged(this.loaded.watched);
    if (same && performance.now() < this.retryAt) return null;
    this.handlerCount = handlerCount;
    this.definitions = definitions;

    // The first use of a zone loads Node's zone data, which takes a turn of its own.
    await setImmediate();
    const siteZone = this.findZone(settings);
    if (siteZone === null) return null;
    await setImmediate();
    const loadedBefore = this.cached !== null && !hasChanged(this.cached);
    this.cached = null;
    const seed = settings.seed ?? siteKey(root);
    this.seed = seed;
    const context = { handlers, timezone: siteZone, seed, now: this.now(), cache: this.cache };
    const loaded = await loadDefinitions({
      ...this.options,
      ...context,
      definitions,
      previous: this.loaded,
    });
    const message = this.namedZone(settings) === undefined && hostZoneWarning();
    if (message) loaded.problems.push({ level: 'warning', kind: 'definition', message });
    this.retryIn = same ? Math.min(2 * this.retryIn, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
    const failed = loaded.problems.some(({ level }) => level === 'error');
    this.retryAt = failed ? performance.now() + this.retryIn : Infinity;
    // Definitions that were loaded last win, and a retry that found nothing new must not count so.
    if (same && isDeepStrictEqual(loaded.problems, this.problems)) return null;
    this.loaded = loaded;
    this.report(loaded.problems);
    return { ...loaded, siteZone, seed, loadedBefore, options: options ?? (guest ? null : []) };
  }

  /** A tool with no config reads the files that the site reads, and not one that it ignores. */
  private definitionsOfSite({ site }: Settings): string[] | undefined {
    const { root, guest, handlers, jobs } = this.options;
    if (!guest || handlers || jobs) return undefined;
    return site?.definitions?.map((path) => resolve(projectOf(root), path)).filter(existsSync);
  }

  private namedZone(settings: Settings): string | undefined {
    const { timezone, guest } = this.options;
    return timezone ?? (guest ? settings.timezone : undefined);
  }

  private findZone(settings: Settings): string | null {
    try {
      this.zone = checkZone(this.namedZone(settings) ?? hostZone());
    } catch (error) {
      const message = `The option "timezone" is wrong, so no job is loaded: ${messageOf(error)}`;
      this.report([{ level: 'error', kind: 'definition', message }]);
    }
    return this.zone;
  }

  private report(problems: Problem[]): void {
    this.problems = problems;
    for (const problem of problems) this.reporter.problem(problem);
  }
}
