/**
 * `patch` makes an element like its fresh copy by changing only what differs, so that focus and
 * scroll stay. No node is moved, and none is turned into a node of another key, so a button never
 * comes to act on something else. Forms are left as they are, with what was typed in them. It sets
 * `isBehind` if it had to spare something that is selected or open.
 */
export const PATCH_SCRIPT = `
let isBehind = false;
function keyOf(node) {
  if (!node.dataset) return node.nodeName;
  const key = node.dataset.key ?? node.getAttribute('href') ?? node.getAttribute('class');
  return node.nodeName + key;
}
const partsOf = (node) => [...node.childNodes].filter((child) => !child.matches?.('[data-keep]'));
function isInUse(node) {
  const selection = getSelection();
  if (!selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node)) return true;
  return !!(node.open || node.querySelector?.('details[open]'));
}
function patchText(old, { data }) {
  if (old.data === data) return;
  if (data.startsWith(old.data)) old.appendData(data.slice(old.length));
  else if (isInUse(old)) isBehind = true;
  else old.data = data;
}
function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) return patchText(old, fresh);
  if (old.nodeName === 'FORM' || old.open) return;
  patchAttributes(old, fresh);
  patchChildren(old, fresh);
}
function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}
function patchChildren(old, fresh) {
  const left = partsOf(old);
  const gone = [];
  const pairs = partsOf(fresh).map((node) => {
    const key = keyOf(node);
    // Text has no key of its own, so it can match only the next node.
    const index = (node.dataset ? left : left.slice(0, 1)).findIndex((one) => keyOf(one) === key);
    if (index < 0) return [null, node];
    gone.push(...left.splice(0, index));
    return [left.shift(), node];
  });
  gone.push(...left);
  for (const [match, node] of pairs) if (match) patch(match, node);
  if (gone.some(isInUse)) {
    isBehind = true;
    return;
  }
  for (const node of gone) node.remove();
  let next = null;
  for (const [match, node] of pairs.reverse()) next = match ?? old.insertBefore(node, next);
}`;
