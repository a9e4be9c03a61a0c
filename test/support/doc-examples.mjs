// The code blocks of a manual page, as programs.

export const blocksIn = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(
    ([, code]) => code,
  );

/** What an example may take as given, unless it makes its own. */
const GIVEN = {
  createCron: "import { createCron } from 'visitcron';",
  cron: "const cron = (await import('visitcron')).createCron();",
  app: "const app = (await import('express')).default();",
};

export function runnable(code) {
  const declares = (name) =>
    new RegExp(`^(import [^;]*\\b${name}\\b[^;]* from|const ${name}\\b)`, 'm');
  const given = Object.keys(GIVEN).filter((name) => !declares(name).test(code));
  return [...given.map((name) => GIVEN[name]), code].join('\n');
}
