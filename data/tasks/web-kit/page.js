// What the suite's pages share, served at /kit/page.js.

class Markup extends String {}

function spell(value) {
  if (value instanceof Markup) return value;
  if (Array.isArray(value)) return value.map(spell).join('');
  return String(value ?? '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose values stay text. */
export const html = (strings, ...values) => new Markup(String.raw({ raw: strings }, ...values.map(spell)));

/** The task's made-up API. Gives undefined where nothing is found. */
export async function api(method, path, body) {
  const response = await fetch(`/api/${path}`, { method, body: JSON.stringify(body) });
  const answer = await response.json();
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** An IndexedDB database whose records are kept by `id`. */
export async function database(name, stores) {
  const opening = indexedDB.open(name, 1);
  opening.onupgradeneeded = () => {
    for (const store of stores) opening.result.createObjectStore(store, { keyPath: 'id' });
  };
  const opened = await done(opening);
  const use = (method) => (store, argument) =>
    done(opened.transaction(store, 'readwrite').objectStore(store)[method](argument));
  return { all: use('getAll'), get: use('get'), put: use('put'), remove: use('delete') };
}

/**
 * Draws `view()` into <main>, at first and after each action. A button names its action, which is given the button's
 * value and the fields of its form, and returns the status to show.
 */
export async function app(view, actions) {
  const [main, status] = [document.querySelector('main'), document.querySelector('[role=status]')];
  async function run(action) {
    main.ariaBusy = 'true';
    status.textContent = (await Promise.resolve().then(action).catch(String)) ?? '';
    main.innerHTML = await view();
    main.ariaBusy = 'false';
  }
  main.addEventListener('input', () => status.replaceChildren());
  main.addEventListener('submit', (event) => {
    event.preventDefault();
    const { name, value } = event.submitter;
    const fields = Object.fromEntries(new FormData(event.target));
    run(() => actions[name](value, fields));
  });
  await run(() => '');
}
