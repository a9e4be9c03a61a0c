import type { AlertState } from '../model/alert.js';
import type { Problem } from '../model/problem.js';
import type { RunRecord } from '../model/run.js';
import type { Limit } from './task-state.js';

// What a store keeps about the site as a whole. It decides nothing from any of it.

export interface Settings {
  paused?: boolean;
  /** The site process's zone, for the CLI. */
  timezone?: string;
  /** Fixes the times of `type="random"` expressions. */
  seed?: string;
  alerts?: AlertState;
  /** The key of `sign`. */
  signingKey?: string;
  /** The definitions that the site loaded last. */
  catalog?: string;
  lastTrigger?: { at: number; by: RunRecord['trigger']; member?: string };
  /** When jobs were last moved back from a time that a wrong clock had reached. */
  rewoundAt?: number;
  /** Folders from which the store has been used, and into which stored paths may lead. Latest last. */
  roots?: SiteRoot[];
  /** File stores in which the site may have left work, by folder. */
  formerStores?: Record<string, FormerStore>;
  /** When a pause last ended, and when a task was last retried by hand. No wait before that is late. */
  resumedAt?: number;
  retriedAt?: number;
  /** The latest counts of waiting tasks, oldest first. */
  queueLengths?: { at: number; waiting: number }[];
  site?: SiteTraits;
  /** The handlers of tools that run work beside the site, such as `visitcron work`. */
  guestHandlers?: string[];
  /** When a job last lost what may be a secret. A store that keeps old states erases them after that. */
  secretDroppedAt?: number;
  /** Why the last request to the `keepAwake` address did not reach the site. */
  pingFailure?: Problem | null;
  /** The stops of a site without `keepAwake` that left work, until that work is done. */
  stops?: { at: number; count: number; byHost: boolean } | null;
}

/** What the site's own processes give to their runs. Each flag says whether that option is set. */
export interface SiteTraits {
  handlers: string[];
  context: boolean;
  middleware: boolean;
  scriptHost: boolean;
  executes: boolean;
  concurrency: number;
  /** The option of that name, as paths from the project's folder. */
  definitions: string[] | null;
  /** By kind of task. */
  limits?: Readonly<Record<string, Limit>>;
  /** By kind of task, as the option words them. */
  rates?: Readonly<Record<string, string>>;
}

export interface SiteRoot {
  root: string;
  /** Its package's name. */
  name?: string;
}

/** Times are on the real clock. */
export interface FormerStore {
  notedAt: number;
  /** Its last use before `notedAt`. */
  usedAt: number;
  /** The owner has taken it over or dismissed it. */
  isSettled?: boolean;
}
