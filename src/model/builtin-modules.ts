// Import this file wherever `process.getBuiltinModule` is called. Node 22 has it only from 22.3.
import { createRequire, isBuiltin } from 'node:module';

process.getBuiltinModule ??= (id: string) =>
  isBuiltin(id) ? createRequire(process.execPath)(id) : undefined;
