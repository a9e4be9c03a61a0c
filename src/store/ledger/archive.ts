import { getHeapStatistics } from 'node:v8';
import type { RunKey, Save, TaskEnd, TaskRecord } from '../contract.js';

/** How much of tasks and saves a ledger with an archive keeps in memory as well. */
export const CACHE = { characters: Math.min(getHeapStatistics().heap_size_limit / 20, 24_000_000) };

/** A part of an entry that a ledger may leave on disk, and read again by its address. */
export type Item = TaskRecord | Change | RunSave;

/** The end of an attempt, whose `next` may hold the task's latest notes. */
export type Change = Pick<TaskEnd, 'id' | 'next'>;

export interface RunSave {
  run: RunKey;
  save: Save;
}

/**
 * Where a ledger's entries can be read again. Each entry has an address above 0, and the address of
 * an item is that plus its index in `itemsOf`.
 */
export interface Archive {
  /** Undefined if the item has been lost, which the archive then reports as damage. */
  read<T extends Item>(address: number, isIt: (item: Item) => item is T): T | undefined;
  /** How many tasks the entry at this address adds, if it is worth copying as it is. Else 0. */
  copyableTasks(address: number): number;
}

/** Says where the items of one archive are in the next. */
export interface Relocation {
  addressOf(old: number): number;
  /** Whether the entry at this address was folded into a snapshot, and not copied. */
  isFolded(old: number): boolean;
}

/** Counts how much of tasks and saves stays in memory. With no archive, everything does. */
export class Cache {
  private room = CACHE.characters;

  constructor(public archive: Archive | null) {}

  /** False if there is no room, and the item has to be left on disk. */
  reserve(characters: number): boolean {
    if (characters > this.room && this.archive) return false;
    this.room -= characters;
    return true;
  }

  release(characters: number): void {
    this.room += characters;
  }
}
