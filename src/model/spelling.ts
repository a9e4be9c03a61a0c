import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` if one of the names is close to `word`, or else nothing. */
export function didYouMean(word: string, names: readonly string[]): string {
  if (names.length === 0 || word.length > 100) return '';
  const lower = names.map((name) => name.toLowerCase());
  const nearest = closest(word.toLowerCase(), lower);
  if (distance(word.toLowerCase(), nearest) > Math.max(2, word.length / 3)) return '';
  return ` Did you mean "${names[lower.indexOf(nearest)]}"?`;
}

/**
 * Throws for the first key of `input` that is not one of `known`, since a mistyped key would
 * otherwise be ignored. `refuse` words the error; `hint` is empty or suggests the nearest name.
 */
export function checkKeys(
  input: object,
  known: readonly string[],
  refuse: (key: string, hint: string) => Error,
): void {
  for (const key in input) if (!known.includes(key)) throw refuse(key, didYouMean(key, known));
}
