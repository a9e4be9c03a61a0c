import { isDeepStrictEqual } from 'node:util';
import type { Changes, Connection, Settings } from '../store/contract.js';
import { serial } from './serial.js';

/** `number` counts the polls that have begun, so a listener can tell which came after an event. */
type PollListener = (changes: Changes, number: number) => void;

/** Reads what has changed in the store, one poll at a time, and hands it to its listeners. */
export class Poller {
  /** As of the last poll, or of our own later change. */
  settings: Settings = {};
  /** How many polls have begun. */
  begun = 0;
  /** The number of the last poll that gave an answer. */
  answered = 0;
  private wantsAll = false;
  private readonly listeners: PollListener[] = [];

  constructor(private readonly store: Connection) {}

  subscribe(listener: PollListener): void {
    this.listeners.push(listener);
  }

  /** Has the next poll read every job afresh, for when our copy cannot be trusted. */
  distrust(): void {
    this.wantsAll = true;
  }

  /** Resolves with a poll that began after the call. */
  readonly poll = serial(async () => {
    const number = ++this.begun;
    const all = this.wantsAll;
    this.wantsAll = false;
    const changes = await this.store.poll(all).catch((error) => {
      // The store may count the changes in a lost answer as given.
      this.distrust();
      throw error;
    });
    this.settings = changes.settings;
    this.answered = number;
    for (const listener of this.listeners) listener(changes, number);
  });

  /** Writes those of the settings that differ, without waiting for the disk. */
  async configure(patch: Settings): Promise<void> {
    const news = Object.entries(patch).filter(
      ([key, value]) => !isDeepStrictEqual(this.settings[key as keyof Settings], value),
    );
    if (news.length === 0) return;
    await this.store.configure(Object.fromEntries(news), false);
    this.settings = { ...this.settings, ...Object.fromEntries(news) };
  }
}
