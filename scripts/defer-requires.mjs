/** How the bundler writes an import of another file. */
const REQUIRE = /^(?:const|let) ([\w$]+) = (require\("([^"]+)"\));$/gm;

/**
 * A bundler plugin that loads every imported library, builtin and chunk at its first use. Until
 * then its variable holds a proxy, which replaces itself when a property is read. The `require`
 * stays literal, so a site's own bundler still finds it. `isEager(chunk, path)` makes exceptions.
 */
export const deferRequires = (isEager) => ({
  name: 'defer-requires',
  renderChunk(original, chunk) {
    let code = original;
    for (const [line, name, call, path] of original.matchAll(REQUIRE)) {
      if (isEager(chunk.name, path)) continue;
      // A default or namespace import is wrapped on a later line, which would count as a use.
      const id = name.replaceAll('$', '\\$');
      const wrap = new RegExp(`^${id} = ([\\w$.]+)\\(${id}(, 1)?\\);$`, 'm');
      const [, toESM, mode = ''] = wrap.exec(code) ?? [];
      const load = toESM ? `${toESM}(${call}${mode})` : call;
      const deferred = `let ${name} = new Proxy({}, { get: (_, key) => (${name} = ${load})[key] });`;
      code = code.replace(wrap, '').replace(line, () => deferred);
    }
    // No line has moved, so the source map holds.
    return { code, map: null };
  },
});
