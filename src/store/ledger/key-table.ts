import type { Key } from '../contract.js';
import { RETENTION } from '../retention.js';

/** The claimed keys, first claimed first. */
export class KeyTable {
  private readonly byId = new Map<string, Key>();

  get all(): Key[] {
    return [...this.byId.values()];
  }

  get size(): number {
    return this.byId.size;
  }

  /** False if the key is taken. */
  claim(key: Key): boolean {
    if ((this.byId.get(key.id)?.until ?? -Infinity) > key.at) return false;
    for (const { id, until } of this.byId.values()) {
      if (until > key.at && this.byId.size < RETENTION.keys) break;
      this.byId.delete(id);
    }
    this.put(key);
    return true;
  }

  put(key: Key): void {
    this.byId.delete(key.id);
    this.byId.set(key.id, key);
  }

  release(id: string): void {
    this.byId.delete(id);
  }
}
