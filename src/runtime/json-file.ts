import { readFileSync } from 'node:fs';
import { replaceFile } from '../store/file/folder.js';

export interface JsonFile {
  /** Null if the file is missing or damaged. */
  read(): unknown;
  write(value: unknown): void;
}

/** A private file whose loss costs nothing, such as a cache. Neither method throws. */
export function jsonFile(path: string): JsonFile {
  return {
    read() {
      try {
        return JSON.parse(readFileSync(path, 'utf8'));
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        replaceFile(path, JSON.stringify(value));
      } catch {
        // If the folder cannot be written, the store reports that.
      }
    },
  };
}
