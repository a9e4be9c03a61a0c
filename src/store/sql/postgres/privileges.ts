/**
 * The tables hold commands and the signing key. Supabase serves the schema `public` over HTTP, and
 * by default grants all that is created there to the roles of its visitors.
 */
import type { Names, Read } from '../dialect.js';
import { quote, quoteName } from './values.js';

const HTTP_ROLES = `select oid from pg_roles where rolname in ('anon', 'authenticated')`;
/** The grantee that stands for every role. */
const PUBLIC = 0;

const TABLES =
  'counters locks settings members receipts jobs runs tasks saves inbox starts keys'.split(' ');
const FUNCTIONS = ['hand_over', 'save'];

const roleName = `case grantee when ${PUBLIC} then 'public' else grantee::regrole::text end`;
const listOf = (prefix: string, names: string[]) =>
  names.map((name) => `'${prefix}${name}'`).join();
const namespaceOf = (schema: string) => `${quote(quoteName(schema))}::regnamespace`;

/** The grants on `tasks`, which show who else uses the store. */
const grantsOnTasks = ({ qualified }: Names) => `
  select grantee, privilege_type from pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
  where oid = ${quote(`${qualified}tasks`)}::regclass`;

async function statementsOf(read: Read, query: string): Promise<string[]> {
  return (await read<{ statement: string }>(query)).map(({ statement }) => statement);
}

/** Gives the users of `tasks` the same rights on new tables, and lets its writers call the functions. */
export function grants(read: Read, names: Names, tables: string[]): Promise<string[]> {
  const list = (some: string[]) => quote(some.map((name) => names.qualified + name).join());
  return statementsOf(
    read,
    `with users as (${grantsOnTasks(names)}), writers as (
      select grantee from users where privilege_type in ('INSERT', 'UPDATE')
      union select oid from pg_roles where rolname = 'pg_write_all_data'
    )
    select format('grant %s on %s to %s', privilege_type, ${list(tables)}, ${roleName}) as statement from users
    union select format('grant execute on function %s to %s', ${list(FUNCTIONS)}, ${roleName}) from writers`,
  );
}

/**
 * For the objects that this user owns. PUBLIC, which may call any new function, is left alone only
 * where the owner has opened the tables to it and there is no HTTP role to inherit that.
 */
export function revocations(read: Read, names: Names): Promise<string[]> {
  const { schema, prefix } = names;
  return statementsOf(
    read,
    `with tables as (
      select oid from pg_class where relnamespace = ${namespaceOf(schema)} and relname in (${listOf(prefix, TABLES)})
    ), sequences as (
      select objid from pg_depend where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass
        and refobjid = any(array(table tables)) and deptype = 'i'
    ), objects as (
      select 'table' as type, relname as name, relowner as owner, relacl as acl from pg_class
        where oid = any(array(table tables union all table sequences))
      union all select 'function', proname, proowner, coalesce(proacl, acldefault('f', proowner)) from pg_proc
        where pronamespace = ${namespaceOf(schema)} and proname in (${listOf(prefix, FUNCTIONS)})
    ), closed as (
      ${HTTP_ROLES} union all select ${PUBLIC}
        where exists (${HTTP_ROLES}) or ${PUBLIC} not in (select grantee from (${grantsOnTasks(names)}) users)
    )
    select distinct format('revoke all on %s %I.%I from %s cascade', type, ${quote(schema)}, name, ${roleName}) as statement
    from objects, aclexplode(acl)
    where grantee in (table closed) and grantee <> owner and grantor = owner and pg_has_role(owner, 'usage')`,
  );
}

/** Without the functions, a user could enqueue but would never run a task. */
export async function checkRights(read: Read, { schema, prefix, qualified }: Names): Promise<void> {
  const [denied] = await read(
    `select current_user as name from pg_proc
      where pronamespace = ${namespaceOf(schema)} and proname in (${listOf(prefix, FUNCTIONS)})
        and not has_function_privilege(oid, 'execute')`,
  );
  if (!denied) return;
  const functions = FUNCTIONS.map((name) => qualified + name).join(', ');
  throw new Error(
    `This database user may not call the store's functions. As their owner, run: grant execute on function ${functions} to ${quoteName(String(denied.name))}`,
  );
}
