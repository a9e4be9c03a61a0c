import { type Span, shellTokens } from './shell-tokens.js';

/** The line itself, or a compound command in it, such as a loop. */
interface Block {
  closer: string;
  /** The token that ends a loop's head or a case's pattern, in which nothing is a command. */
  skipsTo?: string;
  /** The pipeline so far, of which `open` is the last stage unless a `|` has ended that. */
  stages: Span[];
  open?: Span;
}

const BLOCKS = new Map<string, Pick<Block, 'closer' | 'skipsTo'>>([
  ['(', { closer: ')' }],
  ['{', { closer: '}' }],
  ['if', { closer: 'fi' }],
  ['while', { closer: 'done' }],
  ['until', { closer: 'done' }],
  ['for', { closer: 'done', skipsTo: 'do' }],
  ['case', { closer: 'esac', skipsTo: ')' }],
]);
const SEPARATOR = /^(\n|;|&|&&|\|\||;;&?|;&)$/;
const KEYWORD = /^(then|else|elif|do|!)$/;
const CLOSER = /^(\)|\}|fi|done|esac)$/;

/** In a substitution, a `case`, a comment or a here-document may hold a lone `)` or quote. */
const mayHideItsEnd = (word: string) =>
  word.includes('$(') && /\bcase\s[^;]*\sin\s|(\s#|<<).*\n/.test(word);

/**
 * The stages of each pipeline that a shell line waits for, except within a substitution.
 * A line that may have been misread has none, so that the shell gets it as it was written.
 */
export function pipelinesIn(line: string): Span[][] {
  const found: Span[][] = [];
  const outer: Block[] = [];
  let block: Block = { closer: '', stages: [] };
  const endPipeline = (isAwaited = true) => {
    if (isAwaited && block.open && block.stages.length > 1) found.push(block.stages);
    block.stages = [];
    block.open = undefined;
  };
  let closedAt = -1;
  const tokens = [...shellTokens(line)];
  for (const [index, { text, start, end }] of tokens.entries()) {
    const isReserved = !block.open || closedAt === index - 1 || text === '(' || text === ')';
    if (end > line.length || mayHideItsEnd(text)) return [];
    if (block.skipsTo && text !== 'esac') {
      if (text === block.skipsTo) block.skipsTo = undefined;
    } else if (text === '|') {
      block.open = undefined;
    } else if (SEPARATOR.test(text) || (isReserved && KEYWORD.test(text))) {
      if (block.open) endPipeline(text !== '&');
      if (/^;[;&]/.test(text)) block.skipsTo = ')';
    } else if (isReserved && CLOSER.test(text)) {
      if (text !== block.closer) return [];
      endPipeline();
      block = outer.pop() as Block;
      (block.open as Span).end = end;
      closedAt = index;
    } else {
      if (!block.open) block.stages.push({ start, end });
      block.open = block.stages.at(-1) as Span;
      block.open.end = end;
      const inner = isReserved && BLOCKS.get(text);
      if (!inner) continue;
      outer.push(block);
      block = { ...inner, stages: [] };
    }
  }
  endPipeline();
  return outer.length === 0 ? found : [];
}
