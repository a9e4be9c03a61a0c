import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Store } from '../index.js';
import type { MysqlPool } from '../mysql.js';
import type { PostgresPool } from '../postgres.js';
import { fileStore, resolvePath } from '../tools.js';

export interface NamedStore {
  store: Store;
  /** Null unless it is a file store. */
  folder: string | null;
}

/** A flag's text, if the flag was given. */
type FlagText = string | undefined;

export const inFolder = (folder: string): NamedStore => ({ store: fileStore(folder), folder });

/**
 * The store that `flag` names, or null if the flag was left out. No message quotes the address,
 * which may hold a password. Pools end with the process.
 */
export async function storeAt(
  flag: string,
  text: FlagText,
  tables: { prefix: FlagText; schema: FlagText },
  root: string,
) {
  const option = (['prefix', 'schema'] as const).find((key) => tables[key] !== undefined);
  if (text === undefined) {
    if (!option) return null;
    throw new Error(`${flag}-${option} needs ${flag}.`);
  }
  // One letter is a Windows drive.
  const scheme = /^\s*([a-z][\w+.-]+):/i.exec(text)?.[1]?.toLowerCase();
  if (scheme === undefined && text !== '' && !text.includes('://')) {
    if (option) throw new Error(`${flag}-${option} is for a database, not a folder.`);
    return inFolder(resolvePath(text));
  }
  const isPostgres = scheme === 'postgres' || scheme === 'postgresql';
  if (!(isPostgres || scheme === 'mysql' || scheme === 'mariadb') || !text.includes('://')) {
    throw new Error(`${flag} takes a folder, or a URL that starts with postgres:// or mysql://.`);
  }
  const url = text.trim();
  // With a raw "/", "?" or "#" in it, part of a password would be read, and shown, as the host or path.
  if (!URL.canParse(url) || /:\/\/[^/?#]*[/?#][^=]*@/.test(url)) {
    throw new Error(
      `${flag} is not a valid URL. In a password, write / as %2F, ? as %3F and # as %23.`,
    );
  }
  // The SQL stores are loaded only here, since they need an optional dependency.
  if (isPostgres) {
    const { Pool } = driver<{ Pool: new (options: object) => PostgresPool }>('pg', root);
    const { postgresStore } = await import('../postgres.js');
    return { store: postgresStore(new Pool({ connectionString: url }), tables), folder: null };
  }
  const { createPool } = driver<{ createPool(url: string): MysqlPool }>('mysql2', root);
  const { mysqlStore } = await import('../mysql.js');
  return { store: mysqlStore(createPool(url), tables), folder: null };
}

function driver<Driver>(name: string, root: string): Driver {
  const fromSite = createRequire(join(root, 'package.json'));
  try {
    fromSite.resolve(name);
  } catch {
    throw new Error(
      `The package ${name} is not installed in ${root}. Run "npm install ${name}" there.`,
    );
  }
  return fromSite(name);
}
