import { counted } from '../../format.js';
import { here, type PageContext } from '../context.js';
import { type Content, html } from './html.js';

const PAGE_SIZE = 25;

export type Paging = { limit: number; offset: number };

/**
 * One page of a list, with links to its neighbours. It asks for one item more than it shows, to learn
 * whether another page follows.
 */
export async function paged<Item>(
  context: PageContext,
  list: (paging: Paging) => Item[] | Promise<Item[]>,
  { total, size = PAGE_SIZE }: { total?: number; size?: number } = {},
): Promise<{ items: Item[]; pager: Content }> {
  const offset = Number(/^\d{1,9}$/.exec(context.query.get('offset') ?? '')?.[0] ?? 0);
  const found = await list({ limit: size + 1, offset });
  // The last item of the last page may just have been removed.
  if (found.length === 0 && offset > 0) {
    const last = Math.floor(((total ?? 0) - 1) / size) * size;
    context.query.set('offset', String(last > 0 && last < offset ? last : 0));
    return paged(context, list, { total, size });
  }
  const items = found.slice(0, size);
  const step = (to: number, rel: string, label: string) =>
    html`<a class="button" rel="${rel}" href="${here(context, { offset: Math.max(0, to) })}">${label}</a>`;
  const [hasPrevious, hasNext] = [offset > 0, found.length > size];
  const range = `${counted(offset + 1)} to ${counted(offset + items.length)}`;
  const pager =
    (hasPrevious || hasNext) &&
    html`<nav class="pager" aria-label="Pages">
      <span>${range}${total !== undefined && ` of ${counted(total)}`}</span>
      ${hasPrevious && step(offset - size, 'prev', 'Previous')}
      ${hasNext && step(offset + size, 'next', 'Next')}
    </nav>`;
  return { items, pager };
}
