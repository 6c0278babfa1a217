import { describe, expect, test } from 'vitest';
import { useGatedPage } from './gate-support.js';

const { run, show, call } = useGatedPage();

const PAGE = `<main><p id="access">Private</p><p role="status">Saved</p><p id="total">Total 10, <span>viewers 3</span></p>
  <p id="due">Due 2020-03-01</p><ul id="to"><li>ann</li></ul><input id="note"><input type="checkbox">
  <input type="password" value="hunter22"><a id="go" href="/move">Move</a></main>
  <p id="clock"></p><div id="feed"><div>First</div><p>Private feed</p></div>
  <div role="log"><ul><li>Order <b>open</b> <button id="pay">Pay</button><input type="checkbox"></li></ul></div>`;

const RAN_AT_ONCE = { outcome: 'ran', judgings: 1 };
const JUDGED_AGAIN = { outcome: 'ran', judgings: 2 };
const UNAVAILABLE = { outcome: 'unavailable state_changed', judgings: 3 };

const once = (change) => new Function('judging', `if (judging === 1) return (${change})()`);

/** Keeps a ticker, a feed and a marked log going. */
const bustle = () =>
  repeat((n) => {
    $('#total span').textContent = `viewers ${n}`;
    post($('#feed'), `<div>Post ${'x'.repeat(n)} <a href="/${n}">Open</a></div>`);
    post($('[role=log] ul'), `<li>Line ${n} <button>Copy</button></li>`);
  });

test('what matters is caught on a page that is known to be live', async () => {
  await show(PAGE);
  expect(await call({ meanwhile: bustle })).toMatchObject(JUDGED_AGAIN);
  expect(await call({ meanwhile: bustle })).toMatchObject(RAN_AT_ONCE);
  for (const change of [
    () => history.pushState(null, '', '#other'),
    () => ($('#note').value = new Date().toISOString()),
    () => ($('[type=password]').value = 'hunter23'),
    () => $('main [type=checkbox]').click(),
    () => $('[role=log] [type=checkbox]').click(),
    () => ($('#note').disabled = true),
    () => ($('#go').href = '/delete'),
    () => $('#go').replaceWith($('#go').cloneNode(true)),
    () => ($('[role=status]').textContent = 'Failed'),
    () => ($('#total').firstChild.data = 'Total 1000, '),
    () => ($('#due').textContent = 'Due 2020-03-02'),
    () => post($('#to'), '<li>eve</li>'),
    () => ($('#feed p').textContent = 'Public feed'),
    () => post($('#feed'), '<div role="alert">Now public</div>'),
    () => $('#go').remove(),
  ]) {
    const meanwhile = new Function('judging', `(${once(change)})(judging); return (${bustle})()`);
    expect(await call({ meanwhile }), String(change)).toMatchObject(JUDGED_AGAIN);
  }
});

test.each([
  ['a number that changes once in each judging', (n) => ($('#total').firstChild.data = `Total ${10 + n}, `)],
  ['a row that is added once in each judging', (n) => post($('#to'), `<li>guest${n}</li>`)],
  ['words that flip and flip back', () => repeat((n) => ($('#access').textContent = n % 2 ? 'Open' : 'Private'), 6)],
  ['words that are drawn anew', () => repeat((n) => ($('#to').innerHTML = `<li>ann</li><li>${'b'.repeat(n)}</li>`))],
  ['a row that comes and goes', () => repeat((n) => (n % 2 ? post($('#to'), '<li>eve</li>') : $('li').remove()), 7)],
  ['rows that pour in beside the target', () => repeat((n) => post($('main'), `<div>Row ${n}</div>`))],
  ['rows that pour into the body', () => repeat((n) => post(document.body, `<div>Row ${n}</div>`))],
  ['a number that ticks in the target', () => repeat((n) => ($('#go').textContent = `Pay ${n}`))],
])('a call is unavailable with %s', async (_, meanwhile) => {
  await show(PAGE);
  expect(await call({ meanwhile })).toMatchObject(UNAVAILABLE);
});

describe('a call is judged once', () => {
  test('beside clocks, which the model still sees', async () => {
    await show(PAGE);
    function tell(judging) {
      const now = new Date(Date.now() - (judging ? 0 : 3000));
      const times = [now.toLocaleTimeString('en-US'), now.toTimeString().slice(0, 5), now.toISOString(), +now];
      document.title = $('#clock').textContent = `${times.join(' | ')} | ${judging ? '1 minute' : '3 seconds'} ago`;
    }
    await run(tell, 0);
    expect(await call({ meanwhile: tell })).toMatchObject({
      ...RAN_AT_ONCE,
      seen: [expect.stringContaining('3 seconds ago')],
    });
    await run(() => ($('#clock').textContent = new Date(Date.now() + 3_600_000).toTimeString().slice(0, 5)));
    const postpone = () => ($('#clock').textContent = new Date(Date.now() + 7_200_000).toTimeString().slice(0, 5));
    expect(await call({ meanwhile: once(postpone) })).toMatchObject(JUDGED_AGAIN);
  });

  test('beside marked regions, where only the item of the target counts', async () => {
    await show(`${PAGE}<p>Next: <b role="timer">a</b> <b data-sead-live>a</b> <b class="news">a</b></p>`);
    const asked = { probes: `domProbes({ live: '.news' })`, args: { selector: '#pay' } };
    function meanwhile() {
      for (const region of document.querySelectorAll('p > b')) region.textContent += 'b';
      post($('[role=log] ul'), '<li>Order <button>Pay</button></li>');
    }
    expect(await call({ ...asked, meanwhile })).toMatchObject(RAN_AT_ONCE);
    const close = () => ($('li b').textContent = 'closed');
    expect(await call({ ...asked, meanwhile: close })).toMatchObject(JUDGED_AGAIN);
  });

  test('on a long page that scrolls, or whose feed crowds the reading', async () => {
    await show(`<div role="feed"></div>${Array.from({ length: 900 }, (_, n) => `<p>Row ${n} <input></p>`).join('')}`);
    function meanwhile() {
      post($('[role=feed]'), '<article>News <a href="/">Open</a></article>'.repeat(400));
      $('p:last-child input').focus();
    }
    expect(await call({ args: {}, meanwhile })).toMatchObject(RAN_AT_ONCE);
    const reading = ['env_web_find', { text: 'w' }];
    expect(await call({ args: { selector: 'p' }, reading, meanwhile })).toMatchObject(RAN_AT_ONCE);
  });

  test('where a list is drawn again as it was, which makes no feed of it', async () => {
    await show(PAGE);
    const meanwhile = () => repeat(() => $('#to').setHTMLUnsafe($('#to').innerHTML));
    expect(await call({ meanwhile })).toMatchObject(RAN_AT_ONCE);
    expect(await call({ meanwhile: once(() => post($('#to'), '<li>eve</li>')) })).toMatchObject(JUDGED_AGAIN);
  });
});

describe('learning', () => {
  test('covers feeds that drop or redraw their items, and tickers in shadow roots and frames', async () => {
    await show(`${PAGE}<ol>${'<li>Old</li>'.repeat(3)}</ol><dl></dl><section></section>
      <x-quote><template shadowrootmode="open">Price 1.5</template></x-quote><iframe></iframe>`);
    await run(() => {
      window.draw = (n) => {
        post($('ol'), `<li>Post ${'x'.repeat(n)} <button>Like</button></li>`, 3);
        const stories = [2, 1, 0].map((age) => `<dd>Story ${'y'.repeat(n + age)}</dd>`);
        $('dl').innerHTML = `<dt>${window.heading ?? 'Private'}</dt>${stories.join('')}`;
        $('section').innerHTML = `<div><p>Load ${n}%, limit ${window.limit ?? 5}</p></div>`;
        $('x-quote').shadowRoot.firstChild.data = `Price ${n}.5`;
        frames[0].document.body.textContent = `${n} online`;
      };
      draw(0);
    });
    const meanwhile = () => repeat(draw);
    expect(await call({ meanwhile })).toMatchObject(JUDGED_AGAIN);
    expect(await call({ meanwhile, reading: ['env_web_find', { label: 'Like' }] })).toMatchObject(RAN_AT_ONCE);
    for (const change of [{ limit: 6 }, { heading: 'Open' }]) {
      const meanwhile = new Function(`Object.assign(window, ${JSON.stringify(change)}); return repeat(draw)`);
      expect(await call({ meanwhile })).toMatchObject(JUDGED_AGAIN);
    }
  });

  test('covers a countdown that takes one step in a judging', async () => {
    await show(PAGE);
    await run(() => ($('#clock').textContent = 'Ends in 44:59'));
    function meanwhile(judging) {
      // The page's own time, so that a slow machine does not stretch the second.
      performance.now = () => judging * 1000;
      $('#clock').textContent = `Ends in 44:${59 - judging}`;
    }
    expect(await call({ meanwhile })).toMatchObject({ outcome: 'ran', judgings: 3 });
  });

  test('keeps up with a page that runs on its own timers', async () => {
    await show(PAGE);
    await run(() => {
      window.ticks = 0;
      setInterval(() => {
        $('#clock').textContent = `${new Date().toLocaleTimeString()}, ${++ticks} requests`;
        post($('#feed'), `<div>Post ${'x'.repeat(ticks)}</div>`);
      }, 30);
    });
    async function meanwhile() {
      for (const until = ticks + 6; ticks < until; ) await sleep(10);
    }
    expect(await call({ meanwhile })).toMatchObject(JUDGED_AGAIN);
    expect(await call({ meanwhile })).toMatchObject(RAN_AT_ONCE);
  });

  test('stops between calls, and lasts a minute', async () => {
    await show(PAGE);
    await call();
    await run(bustle);
    const meanwhile = once(() => ($('#total span').textContent += '0'));
    expect(await call({ meanwhile })).toMatchObject(JUDGED_AGAIN);
    await call({ meanwhile: bustle });
    expect(await call({ meanwhile })).toMatchObject(RAN_AT_ONCE);
    await run(() => {
      const { now } = Date;
      Date.now = () => now() + 61_000;
    });
    expect(await call({ meanwhile })).toMatchObject(JUDGED_AGAIN);
  });
});
