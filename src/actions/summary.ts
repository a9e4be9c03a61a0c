import type { Action, Capture, CommandAction, UrlAction } from '../model/action.js';
import { maskUrl } from './url-secrets.js';

/** What may be shown of an action. It holds no password, header value, body or script text. */
export interface ActionSummary {
  type: Action['type'];
  /** One line for a list. It names a URL by its host, since the rest may be a secret. */
  text: string;
  handler?: string;
  module?: string;
  /** Left out when a part of it looks like a secret. */
  url?: string;
  /** Given instead of `url`, with `***` for those parts. `edit` takes it as it is. */
  maskedUrl?: string;
  method?: string;
  headerNames?: string[];
  hasAuth?: boolean;
  hasBody?: boolean;
  /** A command's working directory. */
  cwd?: string;
  envNames?: string[];
  /** `>file` or `>>file`. */
  capture?: string;
  language?: 'javascript' | 'vbscript';
}

export function summarizeAction(action: Action): ActionSummary {
  const { type } = action;
  switch (type) {
    case 'function':
      return { type, text: 'a function' };
    case 'handler':
      return { type, text: action.name, handler: action.name };
    case 'module':
      return { type, text: action.path, module: action.path };
    case 'url':
      return addCapture(summarizeUrl(action), action.capture);
    case 'command':
      return addCapture(summarizeCommand(action), action.capture);
    case 'script': {
      const { language } = action;
      return { type, text: language === 'vbscript' ? 'VBScript' : 'JavaScript', language };
    }
    case 'missing':
      return { type, text: action.reason };
  }
}

function summarizeUrl({ type, url, method, headers, auth, body }: UrlAction): ActionSummary {
  const maskedUrl = maskUrl(url);
  const { origin, href } = new URL(url);
  return {
    type,
    text: `${method} ${origin}${href === `${origin}/` ? '' : '/…'}`,
    ...(maskedUrl === url ? { url } : { maskedUrl }),
    method,
    headerNames: Object.keys(headers),
    hasAuth: auth !== null,
    hasBody: body !== null,
  };
}

function summarizeCommand(action: CommandAction): ActionSummary {
  const { type, cwd, env = {} } = action;
  return { type, text: commandText(action), cwd, envNames: Object.keys(env) };
}

/** Arguments often hold a password, so only the program and a script's file name are shown. */
function commandText({ command }: CommandAction): string {
  const words = typeof command === 'string' ? command.trim().split(/\s+/) : command;
  const [first = '', file = ''] = words;
  // An array's first element may be a whole command line, by mistake.
  const [program = '', ...rest] = first.trim().split(/\s+/);
  if (program.includes('=')) return 'a command';
  if (rest.length > 0) return `${program} …`;
  const isScript = /^[\w./\\][\w./\\-]*\.([cm]?[jt]s|sh|php|py|pl|rb|bat|cmd|ps1|vbs)$/.test(file);
  const shown = isScript ? [program, file] : [program];
  return shown.join(' ') + (words.length > shown.length ? ' …' : '');
}

function addCapture(summary: ActionSummary, target: Capture | null): ActionSummary {
  if (target === null) return summary;
  const capture = `${target.append ? '>>' : '>'}${target.path}`;
  return { ...summary, text: `${summary.text} ${capture}`, capture };
}
