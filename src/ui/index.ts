export { type ReviewDialogOptions, reviewDialog } from './review/dialog.js';
