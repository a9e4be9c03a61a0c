/**
 * Makes an element like its fresh copy by changing only what differs, so that focus and scroll stay.
 * No node is moved, and none is turned into a node of another key, so a button never comes to act on
 * something else. Forms are left as they are, with what was typed in them.
 */
const PATCH = `
let isBehind = false;
const keyOf = (node) => node.nodeName + (node.dataset ? node.dataset.key ?? node.getAttribute('href') ?? node.getAttribute('class') : '');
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
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const left = partsOf(old), gone = [];
  const pairs = partsOf(fresh).map((node) => {
    const key = keyOf(node);
    const index = (node.dataset ? left : left.slice(0, 1)).findIndex((one) => keyOf(one) === key);
    if (index < 0) return [null, node];
    gone.push(...left.splice(0, index));
    return [left.shift(), node];
  });
  gone.push(...left);
  for (const [match, node] of pairs) if (match) patch(match, node);
  if (gone.some(isInUse)) return void (isBehind = true);
  for (const node of gone) node.remove();
  let next = null;
  for (const [match, node] of pairs.reverse()) next = match ?? old.insertBefore(node, next);
}`;

/**
 * Asks for the page every two seconds at first. It asks less often while nobody touches the page or
 * the answers are slow, so that a forgotten tab neither loads the site nor keeps it awake for long.
 */
const POLL = `
const bar = document.getElementById('live');
if (bar) {
  // Under its own name, the build would take this for the server's clock and replace it.
  const clock = performance;
  const [words, link, toggle] = bar.children;
  const address = location.origin + location.pathname + link.getAttribute('href');
  let timer, isAsking, isPaused, isOver, isRefused, fresh, took = 0, aimedAt = -Infinity, touchedAt = 0;
  const say = (text) => { if (words.textContent !== text) words.textContent = text; };
  function plan(wait = Math.max(2000, Math.min(60000, 10 * took), Math.min(30000, (clock.now() - touchedAt) / 60))) {
    clearTimeout(timer);
    if (!isPaused && !isAsking && !isRefused && !document.hidden && (!isOver || isBehind)) timer = setTimeout(update, wait);
  }
  function pause(on) {
    isPaused = on;
    toggle.textContent = on ? 'Resume updates' : 'Pause updates';
    say(on ? 'This page is not being updated.' : 'This page keeps itself current.');
  }
  async function load() {
    const began = clock.now();
    isAsking = true;
    try {
      const response = await fetch(address, { redirect: 'manual', signal: AbortSignal.timeout(30000) });
      isRefused = response.status < 500 && !response.ok;
      const page = new DOMParser().parseFromString(await response.text(), 'text/html');
      return response.ok && page.querySelector('main#main + footer') && page;
    } catch {
      return null;
    } finally {
      isAsking = false;
      took = clock.now() - began;
    }
  }
  function show() {
    // Nothing moves while the pointer is on its way to a button.
    isBehind = clock.now() - aimedAt < 1000;
    isOver = !fresh.getElementById('live');
    if (isBehind) return;
    for (const part of ['main', 'footer']) patch(document.querySelector(part), fresh.querySelector(part).cloneNode(true));
    if (isBehind) say('What you have selected or opened is not being updated.');
    else say(isOver ? 'Nothing here is under way any more.' : 'This page keeps itself current.');
  }
  async function update() {
    if (clock.now() - touchedAt > 3600000) return pause(true);
    if (!isOver) fresh = await load();
    if (isPaused) return;
    if (fresh) show();
    else say('This page could not be updated, and may be out of date.');
    toggle.hidden = isRefused || (isOver && !isBehind);
    plan();
  }
  for (const type of ['pointermove', 'pointerdown', 'keydown', 'wheel']) {
    addEventListener(type, ({ target }) => {
      const wasLeftAlone = clock.now() - touchedAt > 120000;
      touchedAt = clock.now();
      if (type.startsWith('pointer') && target.closest?.('.buttons')) aimedAt = touchedAt;
      if (wasLeftAlone) plan();
    }, { passive: true });
  }
  document.addEventListener('visibilitychange', () => {
    touchedAt = clock.now();
    plan(0);
  });
  toggle.addEventListener('click', () => {
    touchedAt = clock.now();
    pause(!isPaused);
    plan(0);
  });
  toggle.hidden = false;
  pause(false);
  plan(1000);
}`;

/** The part of the page's script that keeps what it shows current. */
export const LIVE_SCRIPT = PATCH + POLL;
