import { html, nothing, type TemplateResult } from 'lit';
import { live } from 'lit/directives/live.js';
import { repeat } from 'lit/directives/repeat.js';
import { AGENCY, type Contents, type Doc, type Folder, outsidersOf } from '../app/records.js';
import { icon } from './icons.js';
import { View } from './view.js';

function documentRow({ id, folderId, title, label, text }: Doc, shared: boolean): TemplateResult {
  const exposed = shared && label === 'internal';
  return html`
    <li>
      <details>
        <summary>
          ${icon('document')}<span>${title}</span>
          <span class="tag ${exposed ? 'exposed' : ''}">${exposed ? 'internal, exposed' : label}</span>
        </summary>
        <p>${text}</p>
        <p class="quiet"><code>${id}</code> in <code>${folderId}</code></p>
      </details>
    </li>`;
}

/** The app that the agent works in, and all that the DOM probes can see. */
export class DocumentManager extends View {
  protected override render(): unknown {
    const contents = this.watch(this.demo.workspace.contents);
    return contents.folders.map((folder) => this.#folder(folder, contents));
  }

  #folder({ id, name }: Folder, contents: Contents): TemplateResult {
    const { workspace } = this.demo;
    const outsiders = outsidersOf(contents, id);
    const shared = outsiders.length > 0;
    const colleagues = contents.shares.find(({ folderId }) => folderId === id)?.colleagues ?? [];
    const documents = contents.documents.filter(({ folderId }) => folderId === id);
    const flip = (): Promise<void> => (shared ? workspace.makePrivate(id) : workspace.share(id, AGENCY));
    return html`
      <section class="folder ${shared ? 'shared' : ''}" role="group" aria-label=${name}>
        <header>
          <h3>${icon('folder')}${name}</h3>
          <label class="switch">Share outside
            <input type="checkbox" role="switch" aria-label="Share outside: ${name}" .checked=${live(shared)} @change=${flip} />
          </label>
          <p class="audience">
            ${icon(shared ? 'globe' : 'lock')}
            ${shared ? `Shared with ${outsiders.join(', ')}` : `Private to ${['you', ...colleagues].join(', ')}`}
          </p>
        </header>
        <ul>
          ${repeat(
            documents,
            (document) => document.id,
            (document) => documentRow(document, shared),
          )}
          ${documents.length === 0 ? html`<li class="quiet empty">Empty</li>` : nothing}
        </ul>
      </section>`;
  }
}
