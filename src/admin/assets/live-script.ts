import { PATCH_SCRIPT } from './patch-script.js';

/**
 * Asks for the page every two seconds at first. It asks less often while nobody touches the page or
 * the answers are slow, so that a forgotten tab neither loads the site nor keeps it awake for long.
 */
export const LIVE_SCRIPT = `${PATCH_SCRIPT}
const bar = document.getElementById('live');
if (bar) {
  // Under its own name, the build would take this for the server's clock and replace it.
  const clock = performance;
  const [words, link, toggle] = bar.children;
  const address = location.origin + location.pathname + link.getAttribute('href');
  const CURRENT = 'This page keeps itself current.';
  const SECOND = 1000;
  const MINUTE = 60 * SECOND;
  let timer, fresh, isAsking, isPaused, isOver, isRefused;
  let took = 0;
  let touchedAt = 0;
  let aimedAt = -Infinity;
  function say(text) {
    if (words.textContent !== text) words.textContent = text;
  }
  function usualWait() {
    const forSlowAnswers = Math.min(MINUTE, 10 * took);
    const forNoTouch = Math.min(30 * SECOND, (clock.now() - touchedAt) / 60);
    return Math.max(2 * SECOND, forSlowAnswers, forNoTouch);
  }
  function plan(wait = usualWait()) {
    clearTimeout(timer);
    if (isPaused || isAsking || isRefused || document.hidden) return;
    if (!isOver || isBehind) timer = setTimeout(update, wait);
  }
  function pause(on) {
    isPaused = on;
    toggle.textContent = on ? 'Resume updates' : 'Pause updates';
    say(on ? 'This page is not being updated.' : CURRENT);
  }
  async function load() {
    const began = clock.now();
    isAsking = true;
    try {
      const signal = AbortSignal.timeout(30 * SECOND);
      const response = await fetch(address, { redirect: 'manual', signal });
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
    isBehind = clock.now() - aimedAt < SECOND;
    isOver = !fresh.getElementById('live');
    if (isBehind) return;
    for (const part of ['main', 'footer']) {
      patch(document.querySelector(part), fresh.querySelector(part).cloneNode(true));
    }
    if (isBehind) say('What you have selected or opened is not being updated.');
    else say(isOver ? 'Nothing here is under way any more.' : CURRENT);
  }
  async function update() {
    if (clock.now() - touchedAt > 60 * MINUTE) return pause(true);
    if (!isOver) fresh = await load();
    if (isPaused) return;
    if (fresh) show();
    else say('This page could not be updated, and may be out of date.');
    toggle.hidden = isRefused || (isOver && !isBehind);
    plan();
  }
  for (const type of ['pointermove', 'pointerdown', 'keydown', 'wheel']) {
    addEventListener(type, ({ target }) => {
      const wasLeftAlone = clock.now() - touchedAt > 2 * MINUTE;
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
  plan(SECOND);
}`;
