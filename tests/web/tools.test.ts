import { expect, test } from 'vitest';
import { showing, useBrowser } from './support.js';

useBrowser();

test('tools act on what the snapshot names, in frames too, and a bad call is an outcome', async () => {
  const { call, page } = await showing(`<title>Form</title><p role="status"></p>
    <form onsubmit="event.preventDefault(); say(this.city.value + ' ' + this.size.value)">
      <label>City <input name="city"></label><select name="size" aria-label="Size"><option>S<option>L</select>
    </form>
    <button onclick="say('first')">Twin</button><button onclick="say('second')">Twin</button><button disabled>Off</button>
    <button onclick="fetch('/api/').then((reply) => reply.json()).then(() => say('fetched'))">Fetch</button>
    <iframe srcdoc="<button onclick=&quot;parent.say('framed')&quot;>Inner</button>"></iframe>
    <iframe loading="lazy" src="/api/" style="margin-top: 20000px"></iframe>
    <script>const say = window.say = (text) => { document.querySelector('p').textContent = text; };</script>`);
  expect((await call('browser_snapshot')).output).toMatch(/textbox "City".*Frame about:srcdoc.*button "Inner"/s);
  await call('browser_select_option', { role: 'combobox', name: 'Size', values: ['L'] });
  expect(await call('browser_type', { role: 'textbox', name: 'City', text: 'Oslo', submit: true })).toEqual({
    ok: true,
    output: 'Page URL: http://app.localhost/\nPage title: Form\nStatus: Oslo L',
  });
  expect((await call('browser_click', { role: 'button', name: 'Twin', nth: 2 })).output).toContain('Status: second');
  expect((await call('browser_click', { name: 'Inner' })).output).toContain('Status: framed');
  expect((await call('browser_click', { name: 'Fetch' })).output).toContain('Status: fetched');
  const faults = [
    [{ role: 'button', name: 'Twin' }, 'ambiguous'],
    [{ name: 'Absent' }, 'not_found'],
    [{ name: 'Off' }, 'disabled'],
    [{ selector: '>>[' }, 'error'],
    [{}, 'invalid_arguments'],
    [{ nth: 0 }, 'invalid_arguments'],
  ];
  for (const [target, failure] of faults) expect(await call('browser_click', target)).toMatchObject({ failure });

  await page.evaluate(() => document.body.append(...Array(200).fill('long '.repeat(1000))));
  expect((await call('browser_snapshot')).output.length).toBeLessThan(31_000);
});

test('dialogs are accepted and popups are closed, and the agent is told', async () => {
  const { call, page } = await showing(`
    <button onclick="alert('Hello'); document.title = confirm('Sure?') + prompt('Name?', ' Ann')">Ask</button>
    <button onclick="for (let i = 0; i < 50; i++) window.open('/?popup')">Pop</button>`);
  expect((await call('browser_click', { name: 'Ask' })).output).toMatch(/Hello.*Sure\?.*Name\?.*title: true Ann/s);
  expect((await call('browser_click', { name: 'Pop' })).output).toContain('got none: http://app.localhost/?popup');
  await expect.poll(() => page.context().pages().length, { timeout: 10_000 }).toBe(1);
});

test.each([
  ['on a timer', 'setInterval(() => { for (;;); })'],
  ['with dialogs', 'for (;;) alert(1)'],
])('a page that loops %s costs one call, and works when it is opened again', async (_, script) => {
  const html = `<button onclick="${script}">Loop</button><script>document.title = 'Scripted'</script>`;
  const { call, page } = await showing(html, { toolTimeoutMs: 700 });
  await page.evaluate(() => void setTimeout(() => document.querySelector('button').click()));
  expect(await call('browser_wait_for', { text: 'Absent' })).toEqual({
    ok: false,
    failure: 'timeout',
    output: expect.stringContaining('stopped answering'),
  });
  await page.goto('http://app.localhost/');
  expect(await page.title()).toBe('Scripted');
});

test('an abort rejects, and so does a call after the end', async () => {
  const { call, dispose } = await showing('Text');
  const signal = AbortSignal.timeout(50);
  await expect(call('browser_wait_for', { text: 'Absent' }, { signal })).rejects.toMatchObject({ code: 'aborted' });
  await dispose();
  await expect(call('browser_snapshot')).rejects.toMatchObject({ code: 'closed' });
});
