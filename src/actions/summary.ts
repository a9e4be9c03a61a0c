import type { Action, Capture, CommandAction, UrlAction } from '../model/action.js';

const SECRET_PARAMETER = /key|token|secret|pass|pw|auth|sig|credential|session|code|hash|jwt/i;

/** What may be shown of an action. It holds no password, header value, body or script text. */
export interface ActionSummary {
  type: Action['type'];
  /** One line for a list. */
  text: string;
  handler?: string;
  module?: string;
  /** Left out when its query holds a secret, so that a form cannot save the masked one. */
  url?: string;
  method?: string;
  headerNames?: string[];
  hasAuth?: boolean;
  hasBody?: boolean;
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
      return addCapture({ type, text: commandText(action) }, action.capture);
    case 'script': {
      const { language } = action;
      return { type, text: language === 'vbscript' ? 'VBScript' : 'JavaScript', language };
    }
    case 'missing':
      return { type, text: action.reason };
  }
}

function summarizeUrl({ type, url, method, headers, auth, body }: UrlAction): ActionSummary {
  const shown = maskUrl(url);
  return {
    type,
    text: `${method} ${shown}`,
    ...(shown === url && { url }),
    method,
    headerNames: Object.keys(headers),
    hasAuth: auth !== null,
    hasBody: body !== null,
  };
}

/** Arguments often hold a password, so only the program and a script's file name are shown. */
function commandText({ command }: CommandAction): string {
  const words = typeof command === 'string' ? command.trim().split(/\s+/) : command;
  const [program = '', file = ''] = words;
  if (program.includes('=')) return 'a command';
  const isScript = /^[\w./\\][\w./\\-]*\.([cm]?[jt]s|sh|php|py|pl|rb|bat|cmd|ps1|vbs)$/.test(file);
  const shown = isScript ? [program, file] : [program];
  return shown.join(' ') + (words.length > shown.length ? ' …' : '');
}

function addCapture(summary: ActionSummary, target: Capture | null): ActionSummary {
  if (target === null) return summary;
  const capture = `${target.append ? '>>' : '>'}${target.path}`;
  return { ...summary, text: `${summary.text} ${capture}`, capture };
}

/** The URL as it may be shown: with `***` for the value of a parameter such as `token`. */
export function maskUrl(url: string): string {
  return url.replace(/([?&#])([^=?&#]*)=[^&#]+/g, (pair, mark: string, name: string) =>
    SECRET_PARAMETER.test(name) ? `${mark}${name}=***` : pair,
  );
}
