export { readJobDocument } from './job-document-read.js';
export { writeJobDocument } from './job-document-write.js';
