/**
 * A copy of a part of a text, which would otherwise keep the whole in memory. It goes by way of an
 * array, since Node 24 does not clone a bare string.
 */
export const copyOfText = (text: string): string => structuredClone([text])[0] as string;
