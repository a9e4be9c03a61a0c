// Reads many tasks from JSON lines or a JSON array, and keeps the line on which each starts.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { parseJsonText } from '../tools.js';
import { decodeText } from './decode.js';

export const STDIN = '-';

/** A line break, an escape, a run of plain characters, or any other character but a space. */
const TOKEN = /\r\n?|\n|\\.|[^\s"\\,[\]{}]+|\S/g;
const SUBJECT = 'The task that starts here';

export interface TaskEntry {
  line: number;
  fields: Record<string, unknown>;
}

const nameOf = (file: string) => (file === STDIN ? 'stdin' : file);

export const faultAt = (file: string, line: number, message: string) =>
  new Error(`Nothing was added. ${nameOf(file)}, line ${line}: ${message}`);

export async function readTaskFile(file: string): Promise<TaskEntry[]> {
  const bytes = await buffer(file === STDIN ? process.stdin : createReadStream(file)).catch(
    (error: Error) => {
      throw new Error(`--file: ${nameOf(file)} cannot be read: ${error.message}`);
    },
  );
  return parseTasks(decodeText(bytes, nameOf(file)), file);
}

/** `JSON.parse` names no line, so the objects are found by their braces and parsed one by one. */
function parseTasks(text: string, file: string): TaskEntry[] {
  // A failed export leaves an empty file. One that means no tasks holds `[]`.
  if (text.trim() === '') throw faultAt(file, 1, 'It is empty.');
  if (text.includes('\0')) throw faultAt(file, 1, 'The file holds NUL bytes. Save it as UTF-8.');
  const entries: TaskEntry[] = [];
  let [line, depth, isInArray, isInString] = [1, 0, false, false];
  let start = { line, index: 0 };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token[0] === '\n' || token[0] === '\r') {
      line++;
      isInString = false;
    } else if (isInString) isInString = token !== '"';
    else if (token === '"' && depth > 0) isInString = true;
    else if (token === '{') {
      if (depth++ === 0) start = { line, index };
    } else if (depth === 0) {
      if (token === (isInArray ? ']' : '[')) isInArray = !isInArray;
      else if (token !== ',')
        throw faultAt(file, line, 'Write each task as a JSON object, such as {"handler": "mail"}.');
    } else if (token === '}' && --depth === 0) {
      entries.push(parseEntry(text.slice(start.index, index + 1), file, start.line));
    }
  }
  if (depth > 0)
    throw faultAt(
      file,
      start.line,
      `${SUBJECT} is not valid JSON: it lacks a closing brace or quote.`,
    );
  if (isInArray) throw faultAt(file, line, 'The array has no end. Was the file cut off?');
  return entries;
}

function parseEntry(json: string, file: string, line: number): TaskEntry {
  try {
    return { line, fields: parseJsonText(json, SUBJECT) as TaskEntry['fields'] };
  } catch (error) {
    throw faultAt(file, line, (error as Error).message);
  }
}
