import {
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  SchemableIdentifierNode,
} from 'kysely';
import type { Dialect } from './dialect.js';
import type { Tables } from './tables.js';

/**
 * A query builder that only compiles. It names tables in full, whatever a session's default schema.
 * It writes values as literals, since statements with parameters cannot share a round trip, and
 * prepared ones stay in the session.
 */
export function createBuilder({ Compiler, literal, schema, prefix }: Dialect): Kysely<Tables> {
  class Inlining extends Compiler {
    protected override appendValue(value: unknown): void {
      this.append(literal(value));
    }

    protected override visitSchemableIdentifier(node: SchemableIdentifierNode): void {
      const name = prefix + node.identifier.name;
      super.visitSchemableIdentifier(SchemableIdentifierNode.createWithSchema(schema, name));
    }
  }
  return new Kysely({
    dialect: {
      createQueryCompiler: () => new Inlining(),
      // Kysely asks for these three, but uses them only to execute.
      createDriver: () => new DummyDriver(),
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}
