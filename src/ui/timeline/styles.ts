export const STYLES = `
  :host { display: flex; flex-direction: column; }
  :host([hidden]) { display: none; }
  .root { display: flex; flex: auto; flex-direction: column; min-height: 0; border-radius: var(--radius); container-type: inline-size; }
  .tools, footer, nav { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; padding: 12px 16px; }
  .tools { border-bottom: 1px solid var(--line); }
  .tools input { flex: 100 1 180px; }
  .tools select, footer button { flex: auto; }
  select {
    padding-right: 28px;
    background-image: linear-gradient(45deg, #0000 50%, var(--quiet) 50%), linear-gradient(-45deg, #0000 50%, var(--quiet) 50%);
    background-position: right 16px center, right 11px center;
    background-repeat: no-repeat;
    background-size: 5px 5px;
    appearance: none;
  }
  .calls { position: relative; display: flex; flex: auto; flex-direction: column; min-height: 0; overflow-y: auto; }
  ol { padding: 0; list-style: none; }
  ol[aria-busy="true"] { opacity: 0.5; transition: opacity 0s 0.2s; }
  li + li, nav, footer { border-top: 1px solid var(--line); }
  li > details > summary {
    display: grid;
    grid-template-columns: auto 1fr auto auto;
    align-items: center;
    gap: 1px 11px;
    padding: 9px 16px;
    outline-offset: -2px;
    list-style: none;
  }
  li > details > summary:hover { background: var(--sunken); }
  li > details > summary::after {
    grid-area: 1 / 4 / 3;
    width: 6px;
    height: 6px;
    border: solid var(--quiet);
    border-width: 0 1.5px 1.5px 0;
    rotate: -45deg;
    content: "";
  }
  li > details[open] > summary::after { rotate: 45deg; }
  summary .badge { grid-row: 1 / 3; }
  .call { grid-column: 2; overflow: hidden; color: var(--quiet); text-overflow: ellipsis; white-space: nowrap; }
  .call b { color: var(--ink); font-weight: 700; }
  .ruling { display: flex; flex-wrap: wrap; grid-area: 2 / 2; align-items: baseline; gap: 2px 8px; color: var(--quiet); font-size: 12.5px; }
  .ruling b, .finding b { color: var(--tone); }
  time { grid-area: 1 / 3 / 3; font-variant-numeric: tabular-nums; }
  dl { display: grid; grid-template-columns: auto 1fr; align-items: baseline; gap: 8px 18px; padding: 6px 16px 16px 51px; font-size: 13px; }
  dt { color: var(--quiet); font-size: 12px; font-weight: 600; }
  dd { display: grid; gap: 3px; }
  .empty { margin: auto; padding: 36px 16px; color: var(--quiet); }
  .fault { color: var(--tone); }
  .fault:not(:empty) { padding: 9px 16px; background: color-mix(in srgb, var(--tone) 10%, transparent); }
  nav { justify-content: space-between; }
  .finding { flex: 100 1 240px; font-size: 13px; }
  .head { flex: 100%; }
  .hash { font-size: 11px; user-select: all; }
  @container (width < 480px) {
    dl { grid-template-columns: 1fr; gap: 2px; padding-left: 16px; }
    dd + dt { margin-top: 8px; }
    time { grid-area: 3 / 2; }
    li > details > summary { grid-template-columns: auto 1fr auto; }
    li > details > summary::after { grid-column: 3; }
  }
`;
