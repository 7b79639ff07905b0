// A row of example buttons. The text that an example replaces can always be had back.

import { byId, element } from "./dom.js";
import { keep, recall } from "./kept.js";

/** A text for each of the picker's boxes. */
export type Example = () => string[];

interface Kept {
  texts: string[];
  replaced: string[][];
  shown?: string;
}

export class Picker {
  readonly #id: string;
  readonly #examples: Record<string, Example>;
  readonly #boxes: HTMLTextAreaElement[];
  readonly #restore = element("button", "Restore my text");
  /** The user's own texts, the latest last. */
  readonly #replaced: string[][];
  /** The example's name. Nothing once the user has edited it. */
  #shown: string | undefined;

  constructor(id: string, boxes: string[], examples: Record<string, Example>, update: () => void) {
    const kept = recall<Kept>(id) ?? { texts: [], replaced: [], shown: Object.keys(examples)[0] };
    [this.#id, this.#examples, this.#replaced, this.#shown] = [id, examples, kept.replaced, kept.shown];
    this.#boxes = boxes.map((box) => byId(box, HTMLTextAreaElement));
    for (const box of this.#boxes) {
      box.addEventListener("input", () => {
        this.#shown = undefined;
        this.#keep();
      });
    }
    const buttons = Object.keys(examples).map((name) => {
      const button = element("button", name);
      button.addEventListener("click", () => {
        this.#replaced.push(...this.#own());
        this.#shown = name;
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
    this.#fill(kept.texts);
    this.refresh();
  }

  /** Writes the example anew, unless the user has edited it. */
  refresh(): void {
    const example = this.#shown && this.#examples[this.#shown];
    if (example) this.#fill(example());
  }

  #own(): string[][] {
    return this.#shown ? [] : [this.#boxes.map((box) => box.value)];
  }

  #fill(texts: string[]): void {
    for (const [index, box] of this.#boxes.entries()) box.value = texts[index] ?? "";
    this.#restore.hidden = this.#replaced.length === 0;
    this.#keep();
  }

  #keep(): void {
    const texts = this.#boxes.map((box) => box.value);
    keep(this.#id, { texts, replaced: this.#replaced, shown: this.#shown } satisfies Kept);
  }
}
