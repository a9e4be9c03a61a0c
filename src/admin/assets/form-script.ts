/**
 * The editor's script. It replaces the Preview button by a preview that follows the typing, takes an
 * error away once its field is changed, and unfolds the fields that a browser fills in after Back.
 */
export const FORM_SCRIPT = `
const preview = document.getElementById('preview');
document.querySelector('button[value=preview]')?.remove();
let timer, latest = 0;
function follow() {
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
}
preview?.closest('fieldset').addEventListener('input', follow);

const refusal = document.getElementById('refusal');
refusal?.parentNode.addEventListener('input', (event) => {
  refusal.replaceChildren();
  for (const control of event.currentTarget.querySelectorAll('[aria-invalid]')) {
    control.removeAttribute('aria-invalid');
  }
});

addEventListener('pageshow', () => setTimeout(() => {
  if (performance.getEntriesByType('navigation')[0]?.type !== 'back_forward') return;
  if (preview) follow();
  for (const field of document.querySelectorAll('.editor details :is(input,textarea)')) {
    const isFilled = field.type === 'checkbox' ? field.checked : field.value;
    if (isFilled) field.closest('details').open = true;
  }
}));
`;
