/** What one connection says about where a store's tables are. */
export interface SchemaInfo {
  /** Every schema in which this user can reach tables with the prefix. */
  holders: string[];
  /** Where this connection finds them, or else would create them. Null if it has no schema. */
  current: string | null;
  /** The app has set `current` on this connection, so the next may have another. */
  mayVary: boolean;
}

/**
 * The schema for a store that has no `schema` option. Two hosts that chose differently would each
 * run every job, and tables elsewhere may as well be another site's, so a doubt is an error.
 */
export function chooseSchema(prefix: string, { holders, current, mayVary }: SchemaInfo): string {
  const others = holders.filter((schema) => schema !== current);
  if (current === null)
    throw new Error(
      `The connection has no schema or database for the tables ${prefix}*. Set the store's schema option.`,
    );
  if (others.length === 0 || (holders.includes(current) && !mayVary)) return current;
  throw new Error(
    `This connection uses the schema "${current}", but there are tables ${prefix}* in "${others.join('" and "')}". Set the store's schema option to the one that is this site's.`,
  );
}
