const { appendFileSync } = require('node:fs');

/** Adds a line to a file that all of the site's processes share. */
module.exports = (line) => appendFileSync('notes.txt', `${line}\n`);
