// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export type Jiti = ReturnType<typeof import('jiti').createJiti>;

export interface Compiler {
  /** The path of the package that resolves imports and compiles TypeScript. */
  jiti: string;
  cacheDir: string | false;
  /** The options of tsconfig.json that change what a class does. */
  classes: { experimentalDecorators: boolean; useDefineForClassFields: boolean };
}

/** The part of Babel's syntax tree that is used here. */
interface ClassField {
  node: {
    value?: unknown;
    decorators?: unknown[];
    definite?: boolean;
    declare?: boolean;
    isTypeOnly?: boolean;
  };
  remove(): void;
}
interface Tree {
  path: { traverse(visitor: { ClassProperty(field: ClassField): void; Decorator?(): void }): void };
}

/** A file as the source of an async function, and the tools that resolve its imports. */
export function transpileFile(
  path: string,
  { jiti, cacheDir, classes }: Compiler,
  load: NodeJS.Require,
): { tools: Jiti; source: string } {
  const { createJiti }: typeof import('jiti') = load(jiti);
  const options = { fsCache: cacheDir, interopDefault: false, tsconfigPaths: true };
  let tools: Jiti;
  try {
    tools = createJiti(path, options);
  } catch {
    // What tsconfig.json extends is often not deployed, and only aliases need it.
    tools = createJiti(path, { ...options, tsconfigPaths: false });
  }
  const ts = /\.[cm]?tsx?$/.test(path);
  /** A Babel plugin that makes classes behave as they do after tsc. */
  const classesAsInTsc = {
    pre(tree: Tree) {
      tree.path.traverse({
        ClassProperty(field) {
          const { node } = field;
          const isTypeOnly =
            node.declare || (ts && !node.value && !classes.useDefineForClassFields);
          // Babel gives a decorated field a value, and then refuses it for its `!` or its `declare`.
          if (node.decorators?.length)
            Object.assign(node, { isTypeOnly, declare: false, definite: false });
          else if (isTypeOnly) field.remove();
        },
        Decorator() {
          if (classes.experimentalDecorators) return;
          // jiti would call them as experimental ones, with other arguments.
          throw new Error(
            'It has standard decorators, since tsconfig.json does not set experimentalDecorators. Compile it with tsc, or start the site with tsx',
          );
        },
      });
    },
    post(tree: Tree) {
      tree.path.traverse({
        ClassProperty(field) {
          if (field.node.isTypeOnly) field.remove();
        },
      });
    },
  };
  const file = {
    filename: path,
    // The cache goes by the source alone, so the options are made a part of that.
    source: `${load('node:fs').readFileSync(path, 'utf8')}\n// ${JSON.stringify(classes)}`,
    ts,
    jsx: path.endsWith('x') && { runtime: 'automatic' as const },
    async: true,
    babel: { plugins: [classesAsInTsc] },
  };
  let code: string;
  try {
    code = tools.transform(file);
  } catch {
    // The cache could not be written. The disk may be full.
    code = createJiti(path, { fsCache: false, interopDefault: false }).transform(file);
  }
  // Without reflect-metadata, jiti's stand-in for it would replace what a decorator decorates.
  code = code.replaceAll(
    'Reflect.metadata?.("design:',
    '(Reflect.metadata ?? (() => () => {}))("design:',
  );
  // These replace Babel's helpers, to decorate a field as tsc does. The first would throw. The second
  // would pass a descriptor, which Nest takes for the index of a parameter.
  const helpers = `
    function _initializerWarningHelper(field, self) { return field.initializer?.call(self); }
    function _applyDecoratedDescriptor(target, key, decorators, given) {
      const first = 'initializer' in given ? undefined : given;
      const made = decorators.reduceRight((last, decorate) => decorate(target, key, last) || last, first);
      if (made) Object.defineProperty(target, key, made);
      return given;
    }`;
  const parameters = 'exports, require, module, __filename, __dirname, jitiImport, jitiESMResolve';
  return { tools, source: `(async function (${parameters}) {${code}${helpers}})` };
}
