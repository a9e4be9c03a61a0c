import { spillName } from '../../src/queue/names.ts';

export const documentOf = (value, more = '') =>
  `<job><handler>note</handler><argument><value>${value}</value></argument>${more}</job>`;

export function noting() {
  const seen = [];
  return { seen, handlers: { note: ({ args }) => void seen.push(...args) } };
}

/** Writes the nth spilled task into `pickup`, much faster than `enqueue` does. */
export function writeSpill(site, n, document = documentOf(n, `<id>task-${n}</id>`)) {
  return site.write(`pickup/${spillName(n + 1, `task-${n}`)}`, document);
}
