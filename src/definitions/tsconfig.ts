import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { upward } from './project.js';
import { requireFrom } from './site-entry.js';
import { decode } from './text.js';

const STRING_OR_COMMENT = /("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const STRING_OR_TRAILING_COMMA = /("(?:[^"\\\n]|\\.)*")|,(?=\s*[}\]])/g;

export interface Tsconfig {
  /** Its `compilerOptions`, over those of the files that it extends. */
  options: Record<string, unknown>;
  /** False if options may be missing: a file could not be read, or other projects have their own. */
  isComplete: boolean;
}

/** The nearest tsconfig.json in or above the folder, as tsc finds it. */
export function findTsconfig(folder: string): Tsconfig | undefined {
  const file = [...upward(folder)].map((above) => join(above, 'tsconfig.json')).find(existsSync);
  return file === undefined ? undefined : readTsconfig(file, []);
}

/** `extending` are the files that led here, by which a cycle is told. */
function readTsconfig(file: string | undefined, extending: string[]): Tsconfig {
  const content = file && !extending.includes(file) ? readJsonWithComments(file) : undefined;
  if (!file || !content) return { options: {}, isComplete: false };
  const bases = [content.extends ?? []]
    .flat()
    .map((name) => readTsconfig(findBase(String(name), file), [...extending, file]));
  return {
    options: Object.assign({}, ...bases.map(({ options }) => options), content.compilerOptions),
    isComplete: !content.references && bases.every(({ isComplete }) => isComplete),
  };
}

function readJsonWithComments(file: string): Record<string, unknown> | undefined {
  try {
    const text = decode(readFileSync(file)).replace(STRING_OR_COMMENT, '$1');
    return JSON.parse(text.replace(STRING_OR_TRAILING_COMMA, '$1'));
  } catch {
    return undefined;
  }
}

/** `name` is a path, with or without its ending, or a package. */
function findBase(name: string, file: string): string | undefined {
  for (const specifier of [`${name}.json`, `${name}/tsconfig.json`, name]) {
    try {
      return requireFrom(file).resolve(specifier);
    } catch {
      // It is written in another of these ways, or was not deployed.
    }
  }
  return undefined;
}
