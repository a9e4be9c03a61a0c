// For a contender's own process, which knows its database only by the store's address.
import pg from 'pg';

export const urlOf = ({ address: { user, host, port, database } }) =>
  `postgresql://${user}@${host}:${port}/${database}`;

/** PostgreSQL plans badly for a table that has just been filled, whoever filled it. */
export async function refreshStatistics(store) {
  if (store?.kind !== 'postgres') return;
  const client = new pg.Client(store.address);
  await client.connect();
  await client.query('vacuum analyze');
  await client.end();
}
