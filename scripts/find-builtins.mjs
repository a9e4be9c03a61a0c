import { isBuiltin } from 'node:module';

const REQUIRE = /(?<![\w$.])require\("([^"]+)"\)/g;
const HELPER = `
function builtin$(name, load) {
	try { return load(); } catch { return process.getBuiltinModule(name); }
}`;

/**
 * A bundler plugin that lets a site put our CommonJS into an ES module. esbuild leaves a `require`
 * of one of Node's own modules as it is, and there it throws. Everywhere else `require` goes first,
 * since test runners and tracers hook it, and Node has `getBuiltinModule` only from 22.3.
 */
export const findBuiltins = () => ({
  name: 'find-builtins',
  renderChunk(original) {
    const code = original.replace(REQUIRE, (call, name) =>
      isBuiltin(name) ? `builtin$("${name}", () => ${call})` : call,
    );
    // No line has moved, so the source map holds.
    return code === original ? null : { code: code + HELPER, map: null };
  },
});
