// The tabs, with the keys of the ARIA pattern.

import { byId } from "./dom.js";
import { keep, recall } from "./kept.js";

export function startTabs(): void {
  const tabs = Array.from(document.querySelectorAll<HTMLElement>("[role=tab]"));
  const reveal = (chosen: HTMLElement) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", String(tab === chosen));
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls") ?? "", HTMLElement).hidden = tab !== chosen;
    }
  };
  const select = (chosen: HTMLElement) => {
    reveal(chosen);
    keep("tab", chosen.id);
    chosen.focus();
  };
  const kept = tabs.find(({ id }) => id === recall("tab"));
  if (kept) reveal(kept);
  for (const [index, tab] of tabs.entries()) {
    const moves: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", (event) => {
      // With Alt or Command, an arrow is the browser's Back or Forward.
      const move = event.altKey || event.metaKey ? undefined : moves[event.key];
      if (move === undefined) return;
      event.preventDefault();
      select(tabs.at(move % tabs.length) ?? tab);
    });
  }
}
