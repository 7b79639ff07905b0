// A document's text box, with its line numbers and its faults.

import type { Diagnostic, Position, Span } from "../js/dist/index.js";
import { byId, element } from "./dom.js";

export class Editor {
  readonly #box: HTMLTextAreaElement;
  readonly #lines: HTMLElement;
  readonly #faults: HTMLElement;

  constructor(id: string) {
    this.#box = byId(id, HTMLTextAreaElement);
    this.#lines = byId(`${id}-lines`, HTMLElement);
    this.#faults = byId(`${id}-faults`, HTMLElement);
    this.#box.addEventListener("scroll", () => (this.#lines.scrollTop = this.#box.scrollTop));
  }

  get text(): string {
    return this.#box.value;
  }

  set text(text: string) {
    this.#box.value = text;
  }

  annotate(diagnostics: Diagnostic[]): void {
    this.#lines.textContent = this.text.split("\n").map((_, index) => index + 1).join("\n");
    this.#lines.scrollTop = this.#box.scrollTop;
    this.#box.ariaInvalid = String(diagnostics.length > 0);
    this.#faults.replaceChildren(...diagnostics.map((it) => element("li", this.#fault(it))));
  }

  #fault({ message, help, span, earlier }: Diagnostic): HTMLElement {
    const place = span ? `Line ${span.start.line}, column ${span.start.column}: ` : "";
    const clash = earlier ? ` (the first is on line ${earlier.start.line})` : "";
    const button = element("button", element("strong", place + message + clash));
    if (span) button.append(element("code", span.before.trimStart(), element("mark", span.marked), span.after));
    button.append(element("span", help));
    button.addEventListener("click", () => {
      this.#box.focus({ preventScroll: true });
      this.#box.scrollIntoView({ block: "nearest" });
      if (span) this.#select(span);
    });
    return button;
  }

  /** A text box does not scroll to its selection, so a copy of the text before it is measured. */
  #select({ start, end }: Span): void {
    const [box, from] = [this.#box, this.#offset(start)];
    box.setSelectionRange(from, this.#offset(end));
    const place = element("span", "|");
    const ruler = element("pre", this.text.slice(0, from), place);
    ruler.className = "ruler";
    document.body.append(ruler);
    box.scrollTo(place.offsetLeft - box.clientWidth / 2, place.offsetTop - box.clientHeight / 2);
    ruler.remove();
  }

  /** The evaluator counts code points, and a text box counts UTF-16 units. */
  #offset({ line, column }: Position): number {
    const lines = this.text.split("\n", line);
    const before = Array.from(lines.pop() ?? "").slice(0, column - 1).join("");
    return [...lines, before].join("\n").length;
  }
}
