const { appendFileSync } = require('node:fs');

module.exports = () => appendFileSync(process.env.EVIDENCE, 'package\n');
