import { messageOf } from '../model/problem.js';
import { show } from '../schedule/error.js';
import { fieldOf, nameWithId } from './checks.js';
import { ChildValues, checkAttributes, childrenNamed } from './elements.js';
import { baseName } from './find-code.js';
import {
  emptyFile,
  idPrefix,
  MAX_JOBS,
  type ParsedFile,
  type ReadContext,
  TOO_MANY_JOBS,
} from './parsed-file.js';
import { LineError, type Report } from './report.js';
import { elementOf, JOB_ELEMENTS, readJob } from './wcf-job.js';
import { idBySchedule } from './wcf-schedule.js';
import type { Element } from './xml.js';
import { yieldToRequests } from './yield-to-requests.js';

/** Reads WCF 1.x cronjobs.xml and WoltLab Suite cronjob.xml, whose root is `data`. */
export async function readWcf(data: Element, context: ReadContext): Promise<ParsedFile> {
  const { report } = context;
  const misplaced = data.children.find(({ name }) => name === 'cronjob');
  if (misplaced)
    throw new LineError(misplaced.line, '<cronjob> belongs inside <import> or <delete>.');
  const sections = childrenNamed(data, ['import', 'delete'], report);
  const entries = (section: string) => {
    const found = sections
      .filter(({ name }) => name === section)
      .flatMap((parent) => childrenNamed(parent, ['cronjob'], report));
    const extra = found[MAX_JOBS];
    if (extra) throw new LineError(extra.line, TOO_MANY_JOBS);
    return found;
  };
  const prefix = idPrefix(context.owner.name);
  const parsed = emptyFile(report);
  const imports = entries('import');

  // Broken jobs count too, so that a mistake in one does not rename another.
  const uses = new Map<string | null, number>();
  for (const entry of imports) {
    const id = plainId(entry, prefix);
    if (!nameOf(entry)) uses.set(id, (uses.get(id) ?? 0) + 1);
    await yieldToRequests();
  }

  for (const entry of imports) {
    checkAttributes(entry, ['name', 'formerly'], report);
    const values = new ChildValues(entry, JOB_ELEMENTS, report);
    let id = plainId(entry, prefix);
    try {
      if (id !== null && !nameOf(entry) && (uses.get(id) as number) > 1) {
        const shared = show(id);
        id = idBySchedule(id, values);
        report.warn(
          entry.line,
          `Several jobs use the class ${shared}, so a new schedule makes this one a new job. Name it: <cronjob name="...">.`,
          id,
        );
      }
      parsed.jobs.push(readJob(id ?? '', values, context));
    } catch (error) {
      const field = fieldOf(error);
      const element = elementOf(field, values);
      const where = element === field ? '' : `, <${element}>`;
      const line = values.lineOf(error, element);
      report.error(
        line,
        `${nameWithId('Job', id)}${where}: ${messageOf(error)}`,
        id?.slice(0, 200),
      );
      parsed.broken.push(id);
    }
    await yieldToRequests();
  }

  for (const entry of entries('delete')) {
    parsed.deleted.push(...idsToDelete(entry, prefix, report));
    const handler = handlerOf(entry);
    if (handler && !nameOf(entry)) parsed.deletedClasses.push(handler);
    await yieldToRequests();
  }
  return parsed;
}

function nameOf(entry: Element): string | undefined {
  return entry.attributes.get('name') || undefined;
}

function handlerOf(entry: Element): string {
  const handler = entry.children.find(
    ({ name, text }) => (name === 'classpath' || name === 'classname') && text !== '',
  );
  return handler?.text.trim() ?? '';
}

function plainId(entry: Element, prefix: string): string | null {
  const id = nameOf(entry) ?? baseName(handlerOf(entry));
  return id === '' ? null : prefix + id;
}

function idsToDelete(entry: Element, prefix: string, report: Report): string[] {
  checkAttributes(entry, ['name'], report);
  const values = new ChildValues(entry, JOB_ELEMENTS, report);
  const id = plainId(entry, prefix);
  if (id === null) {
    report.error(entry.line, 'A job to delete needs a name, a <classpath> or a <classname>.');
    return [];
  }
  try {
    return nameOf(entry) ? [id] : [id, idBySchedule(id, values)];
  } catch {
    // A schedule is optional here. It only picks one of several jobs that shared a class.
    return [id];
  }
}
