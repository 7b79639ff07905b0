// A row of example buttons. The text that an example replaces can always be had back.

import { byId, element } from "./dom.js";

/** A text for each of the picker's boxes. */
export type Example = () => string[];

export class Picker {
  readonly #boxes: HTMLTextAreaElement[];
  readonly #restore = element("button", "Restore my text");
  /** The user's own texts, the latest last. */
  readonly #replaced: string[][] = [];
  /** Nothing once the user has edited it. */
  #shown: Example | undefined;

  constructor(id: string, boxes: string[], examples: Record<string, Example>, update: () => void) {
    this.#boxes = boxes.map((box) => byId(box, HTMLTextAreaElement));
    for (const box of this.#boxes) box.addEventListener("input", () => (this.#shown = undefined));
    const buttons = Object.entries(examples).map(([name, example]) => {
      const button = element("button", name);
      button.addEventListener("click", () => {
        this.#replaced.push(...this.#own());
        this.#shown = example;
        this.refresh();
        update();
      });
      return button;
    });
    this.#restore.className = "restore";
    this.#restore.addEventListener("click", () => {
      const texts = this.#replaced.pop() ?? [];
      this.#replaced.unshift(...this.#own());
      this.#shown = undefined;
      this.#fill(texts);
      this.#boxes[0]?.focus();
      update();
    });
    byId(id, HTMLElement).append(...buttons, this.#restore);
    this.#shown = Object.values(examples)[0];
    this.refresh();
  }

  /** Writes the example anew, unless the user has edited it. */
  refresh(): void {
    if (this.#shown) this.#fill(this.#shown());
  }

  #own(): string[][] {
    return this.#shown ? [] : [this.#boxes.map((box) => box.value)];
  }

  #fill(texts: string[]): void {
    for (const [index, box] of this.#boxes.entries()) box.value = texts[index] ?? "";
    this.#restore.hidden = this.#replaced.length === 0;
  }
}
