import '../model/builtin-modules.js';

/** Bundlers follow an imported `createRequire`, and would take in the compiler or warn of it. */
export function requireFrom(path: string): NodeJS.Require {
  return process.getBuiltinModule('node:module').createRequire(path);
}

/** Where the compiler is: beside this package or, if that was bundled, beside the site's copy. */
export function jitiPath(file: string): string {
  const starts = [
    () => __filename,
    () => requireFrom(file).resolve('visitcron/package.json'),
    () => file,
  ];
  for (const start of starts) {
    try {
      return requireFrom(start()).resolve('jiti');
    } catch {
      // A bundle has no `__filename`, or no packages beside it.
    }
  }
  throw new Error(
    'TypeScript needs the package "jiti", which is not installed here. Install it, or deploy the file as JavaScript.',
  );
}

/**
 * Imports a file as a bundler would: TypeScript, the aliases of tsconfig.json, and imports with no
 * ending or with `.js` for `.ts`. It is also sent to child processes as text, so it stands alone.
 */
export async function compileFile(path: string, jiti: string): Promise<Record<string, unknown>> {
  const { createRequire } = process.getBuiltinModule('node:module');
  const { createJiti }: typeof import('jiti') = createRequire(path)(jiti);
  // Its default cache is in the temporary folder, where other users could read or replace the code.
  return createJiti(path, { fsCache: false, tsconfigPaths: true }).import(path);
}
