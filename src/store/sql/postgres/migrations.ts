import type { MigrationStep, Names } from '../dialect.js';
import { refuseOldKeys, rekey } from '../rekey.js';
import { fillRunTimes } from '../run-times.js';
import { INBOX_LOCK, Stage } from '../tables.js';
import { handOverFunction } from './hand-over-function.js';
import { grants } from './privileges.js';
import { saveFunction } from './save.js';
import { quote, quoteName } from './values.js';

const KEY = 'text collate "C"';
/** By default a table is vacuumed only once a fifth of it is dead. */
const CHURNING = 'with (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000)';

/** A released version is never edited: a change is a new entry. */
export const migrations = ({ schema, prefix, qualified: p }: Names): MigrationStep[][] => [
  [
    {
      statement: `create schema ${quoteName(schema)}`,
      unless: `select from pg_namespace where nspname = ${quote(schema)}`,
    },
    `create table ${p}counters (id ${KEY} primary key, n bigint not null)`,
    `create table ${p}locks (id integer primary key)`,
    `create table ${p}settings (id ${KEY} primary key, json text not null)`,
    `create table ${p}members (id ${KEY} primary key, catalog text not null, expires_at float8 not null)`,
    `create table ${p}receipts (id ${KEY} primary key, receipt text not null)`,
    `create table ${p}jobs (
      id ${KEY} primary key, version bigint not null, removed smallint not null,
      setup text, progress text, last_run text
    ) ${CHURNING}`,
    `create index ${prefix}jobs_changes on ${p}jobs (removed, version)`,
    `create table ${p}runs (
      seq bigint generated always as identity primary key,
      shelf ${KEY} not null, id ${KEY} not null, job_id ${KEY}, status text not null, json text not null
    ) ${CHURNING}`,
    `create index ${prefix}runs_shelves on ${p}runs (shelf, seq)`,
    `create index ${prefix}runs_ids on ${p}runs (id)`,
    `create table ${p}tasks (
      seq bigint generated always as identity unique,
      readied_by bigint not null default txid_current(),
      added_at float8 not null, run_at float8 not null, started_at float8 not null,
      attempt integer not null, failures integer not null, interruptions integer not null,
      stage smallint not null, priority smallint not null,
      cancelling smallint not null, awaited smallint not null, line_lock smallint,
      id ${KEY} primary key, kind ${KEY} not null, group_id ${KEY}, line ${KEY}, owner ${KEY},
      body text not null
    ) ${CHURNING}`,
    // "+ 0" keeps the planner from serving a claim's order by the index of all tasks.
    `create index ${prefix}tasks_ready on ${p}tasks (kind, priority, (seq + 0)) where stage = ${Stage.ready}`,
    `create index ${prefix}tasks_readied on ${p}tasks (readied_by) where stage = ${Stage.ready}`,
    `create index ${prefix}tasks_timers on ${p}tasks (stage, run_at) where stage <> ${Stage.ready}`,
    `create index ${prefix}tasks_lines on ${p}tasks (line, seq) where line is not null`,
  ],
  [
    // No host of version 1 may add a key while those are rewritten.
    `lock table ${p}jobs, ${p}tasks, ${p}members, ${p}runs`,
    `alter table ${p}tasks add column extras text`,
    `alter table ${p}members add column activity text`,
    // Room in each page lets a checkpoint replace the last without touching the index.
    `create table ${p}saves (
      run ${KEY}, name ${KEY}, seq bigint not null, note text not null, value text not null,
      primary key (run, name)
    ) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000)`,
    `create table ${p}inbox (
      seq bigint generated always as identity primary key,
      id ${KEY} not null, json text not null, body text not null
    ) ${CHURNING}`,
    `create index ${prefix}inbox_ids on ${p}inbox (id)`,
    `create table ${p}starts (id ${KEY} primary key, json text not null) with (fillfactor = 50)`,
    `create table ${p}keys (id ${KEY} primary key, claimed_at float8 not null, expires_at float8 not null)`,
    `create index ${prefix}keys_expiries on ${p}keys (expires_at)`,
    `alter table ${p}runs add column started_at float8 not null default 0`,
    fillRunTimes,
    `create index ${prefix}runs_times on ${p}runs (started_at)`,
    `create index ${prefix}tasks_delays on ${p}tasks (kind, run_at) where stage = ${Stage.delayed}`,
    `insert into ${p}locks values (${INBOX_LOCK})`,
    // Version 0.1.0 created an older function of this name.
    `drop function if exists ${p}hand_over`,
    handOverFunction(p),
    saveFunction(p),
    `update ${p}runs set shelf = concat('y', job_id)
      where shelf >= 'z' and status in ('failed', 'timedOut', 'interrupted')`,
    rekey,
    `alter table ${p}jobs ${refuseOldKeys(prefix, 'jobs').clause}`,
    `alter table ${p}tasks ${refuseOldKeys(prefix, 'tasks').clause}`,
    async ({ read, write }) => {
      const names = { schema, prefix, qualified: p };
      for (const grant of await grants(read, names, ['saves', 'inbox', 'starts', 'keys']))
        write(grant);
    },
  ],
];
