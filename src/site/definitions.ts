import { type Definitions, loadDefinitions } from '../definitions/load.js';
import { hasChanged, type Watched } from '../definitions/watched.js';
import type { Catalog } from '../engine/jobs/registry.js';
import type { Reporter } from '../engine/reporter.js';
import { messageOf, type Problem } from '../model/problem.js';
import { checkZone, hostZone } from '../schedule/zone.js';
import type { Settings } from '../store/contract.js';
import { siteKey } from '../store/file/location.js';
import type { Host } from './host.js';

/** The site's definitions, read again whenever a file or a handler has changed. */
export class SiteDefinitions {
  problems: Problem[] = [];
  /** Null if the `timezone` option is not a zone. */
  zone: string | null = null;
  private loaded: Definitions | undefined;
  private handlerCount = 0;

  constructor(
    private readonly options: Host['options'],
    private readonly reporter: Reporter,
    private readonly now: () => number,
    /** The files as they were while this process slept on them. */
    private slept: Watched | null,
  ) {}

  get watched(): Watched | undefined {
    return this.loaded?.watched;
  }

  /** Null if nothing has changed. */
  async reload(settings: Settings): Promise<Catalog | null> {
    const {
      root,
      definitions,
      packages = [],
      jobs = [],
      handlers = {},
      options,
      guest,
    } = this.options;
    const handlerCount = Object.keys(handlers).length;
    const sameCode = handlerCount === this.handlerCount;
    if (this.loaded && sameCode && !hasChanged(this.loaded.watched)) return null;
    this.handlerCount = handlerCount;

    const siteZone = this.findZone(settings);
    if (siteZone === null) return null;
    const loadedBefore = this.slept !== null && !hasChanged(this.slept);
    this.slept = null;
    const seed = settings.seed ?? siteKey(root);
    this.loaded = await loadDefinitions({
      root,
      definitions: typeof definitions === 'string' ? [definitions] : definitions,
      packages,
      jobs,
      handlers,
      timezone: siteZone,
      seed,
      now: this.now(),
      findCode: true,
      previous: this.loaded,
    });
    this.report(this.loaded.problems);
    return {
      ...this.loaded,
      siteZone,
      seed,
      loadedBefore,
      options: options ?? (guest ? null : []),
    };
  }

  private findZone(settings: Settings): string | null {
    const { timezone, guest } = this.options;
    try {
      this.zone = checkZone(timezone ?? (guest ? settings.timezone : undefined) ?? hostZone());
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
