// What counts as a field, a control and so on, as selectors.

const roles = (names: string): string =>
  names
    .split(' ')
    .map((name) => `[role=${name}]`)
    .join();

const NOT_TYPED = 'button submit reset image checkbox radio'.split(' ').map((type) => `[type=${type}]`);

/** Holds a value that someone entered or chose. */
export const FIELD = `input:not(${NOT_TYPED}),textarea,select,output,[contenteditable]:not([contenteditable=false]),${roles('textbox searchbox')}`;

export const BUTTON = `button,summary,${roles('button checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio')}`;

export const LINK = 'a[href],area[href],[role=link]';

/** Stands for all the text inside it. */
export const WHOLE = `${FIELD},${BUTTON},${LINK},h1,h2,h3,h4,h5,h6,[role=heading]`;

export const CONTROL = `input,${FIELD},${BUTTON},${LINK},${roles('combobox listbox slider spinbutton treeitem')},[onclick],[tabindex]:not([tabindex^="-"])`;

/** Worth a line even without text of its own. */
export const NOTABLE = `dialog,iframe,frame,img[alt]:not([alt=""]),[aria-label],[aria-labelledby],${roles('dialog alertdialog alert')}`;
