/** All that it adds is a preview that follows the typing. Without it, a button gives the same. */
export const FORM_SCRIPT = `
const preview = document.getElementById('preview');
document.querySelector('button[value=preview]')?.remove();
let timer, latest = 0;
preview?.closest('fieldset').addEventListener('input', () => {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const mine = ++latest;
    const body = new URLSearchParams(new FormData(preview.closest('form')));
    body.set('do', 'preview');
    const address = location.origin + location.pathname + location.search;
    const text = await fetch(address, { method: 'POST', body }).then((r) => r.text(), () => '');
    if (mine !== latest) return;
    const page = new DOMParser().parseFromString(text, 'text/html');
    const fresh = page.getElementById('preview')?.childNodes;
    preview.replaceChildren(...(fresh ?? ['The preview could not be loaded.']));
  }, 250);
});
`;
