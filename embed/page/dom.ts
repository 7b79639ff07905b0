// Users' text only ever reaches the page as text nodes.

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

export function show(id: string, text: string): void {
  byId(id, HTMLElement).textContent = text;
}

export function element(tag: keyof HTMLElementTagNameMap, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
