const note = require('./note.js');

module.exports = () => note('package');
