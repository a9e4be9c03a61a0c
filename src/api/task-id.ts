/** A store takes a query with no id for one that any task matches. */
export function checkTaskId(method: string, id: unknown): void {
  if (typeof id !== 'string') throw new TypeError(`${method} takes the id of a task`);
}
