// The entry of the worker thread that parses large job documents.
import { parentPort } from 'node:worker_threads';
import { type ParseRequest, parseDocument } from './parse-document.js';

parentPort?.on('message', ([bytes, request]: [Uint8Array, ParseRequest]) => {
  parentPort?.postMessage(parseDocument(bytes, request));
});
