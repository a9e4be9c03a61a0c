import type { MigrationStep, Names } from '../dialect.js';
import { refuseOldKeys, rekey } from '../rekey.js';
import { fillRunTimes } from '../run-times.js';
import { INBOX_LOCK } from '../tables.js';
import { literal, quoteName } from './client.js';

/** Binary, because text columns ignore trailing spaces or case. It fits any stored form of a name. */
const KEY = 'varbinary(1500)';
const table = (name: string, columns: string) =>
  `create table if not exists ${name} (${columns}) engine = InnoDB row_format = dynamic`;
const isNamed = (column: string, name: string) =>
  `${column} = convert(${literal(name)} using utf8mb4)`;

/** A query for what a view of `information_schema` says about one of the tables. */
export const findIn = (view: string, { schema, prefix }: Names, name: string): string =>
  `select 1 from information_schema.${view} where ${isNamed('table_schema', schema)} and table_name = '${prefix}${name}'`;

const blobColumn = (names: Names, name: string, column: string): MigrationStep => ({
  statement: `alter table ${names.qualified}${name} add column ${column} longblob`,
  unless: `${findIn('columns', names, name)} and column_name = '${column}'`,
});

function keyConstraint(names: Names, name: 'tasks' | 'jobs'): MigrationStep {
  const constraint = refuseOldKeys(names.prefix, name);
  return {
    statement: `alter table ${names.qualified}${name} ${constraint.clause}`,
    unless: `${findIn('table_constraints', names, name)} and constraint_name = '${constraint.name}'`,
  };
}

/**
 * A released version is never edited: a change is a new entry. MySQL cannot roll back a change of
 * tables, so each statement must be safe to repeat.
 */
export const migrations = (names: Names, p = names.qualified): MigrationStep[][] => [
  [
    {
      statement: `create database if not exists ${quoteName(names.schema)}`,
      unless: `select 1 from information_schema.schemata where ${isNamed('schema_name', names.schema)}`,
    },
    table(`${p}counters`, 'id varbinary(64) primary key, n bigint not null'),
    table(`${p}locks`, 'id integer primary key'),
    table(`${p}settings`, 'id varbinary(64) primary key, json longblob not null'),
    table(
      `${p}members`,
      'id varbinary(120) primary key, catalog longblob not null, expires_at double not null',
    ),
    table(`${p}receipts`, 'id varbinary(64) primary key, receipt longblob not null'),
    table(
      `${p}jobs`,
      `id ${KEY} primary key, version bigint not null, removed smallint not null,
      setup longblob, progress longblob, last_run longblob, index changes (removed, version)`,
    ),
    table(
      `${p}runs`,
      `seq bigint auto_increment primary key, shelf ${KEY} not null, id ${KEY} not null, job_id ${KEY},
      status varbinary(32) not null, json longblob not null, index shelves (shelf, seq), index ids (id)`,
    ),
    table(
      `${p}tasks`,
      `seq bigint auto_increment primary key, readied_by bigint not null default 0,
      added_at double not null, run_at double not null, started_at double not null,
      attempt integer not null, failures integer not null, interruptions integer not null,
      stage smallint not null, priority smallint not null, urgency smallint as (-priority) stored,
      cancelling smallint not null, awaited smallint not null, line_lock smallint,
      id ${KEY} not null, kind ${KEY} not null, group_id ${KEY}, line ${KEY}, owner varbinary(120),
      body longblob not null,
      unique ids (id), index ready (stage, kind, urgency, seq), index timers (stage, run_at), index line (line, seq)`,
    ),
  ],
  [
    // A host of version 1 would misread new text. Its claims name this index, and so they fail.
    {
      statement: `alter table ${p}tasks rename index ready to claims`,
      unless: `${findIn('statistics', names, 'tasks')} and index_name = 'claims'`,
    },
    blobColumn(names, 'tasks', 'extras'),
    blobColumn(names, 'members', 'activity'),
    table(
      `${p}saves`,
      `run ${KEY}, name ${KEY}, seq bigint not null, note blob not null, value longblob not null,
      primary key (run, name)`,
    ),
    table(
      `${p}inbox`,
      `seq bigint auto_increment primary key, id ${KEY} not null, json longblob not null,
      body longblob not null, index ids (id)`,
    ),
    table(`${p}starts`, `id ${KEY} primary key, json blob not null`),
    // With `added_at`, a check of health finds the longest wait without reading any row.
    {
      statement: `alter table ${p}tasks add index delays (stage, kind, run_at, added_at)`,
      unless: `${findIn('statistics', names, 'tasks')} and index_name = 'delays'`,
    },
    table(
      `${p}keys`,
      `id varbinary(64) primary key, claimed_at double not null, expires_at double not null,
      index expiries (expires_at)`,
    ),
    {
      statement: `alter table ${p}runs add column started_at double not null default 0, add index times (started_at)`,
      unless: `${findIn('columns', names, 'runs')} and column_name = 'started_at'`,
    },
    fillRunTimes,
    `insert ignore into ${p}locks values (${INBOX_LOCK})`,
    `update ${p}runs set shelf = concat('y', job_id)
      where shelf >= 'z' and status in ('failed', 'timedOut', 'interrupted')`,
    rekey,
    keyConstraint(names, 'jobs'),
    keyConstraint(names, 'tasks'),
  ],
];
