// What the user typed, kept over a reload. A command may hold a secret, so it goes in the tab's session
// storage, which no other tab shares and which ends with the tab.

import { byId, show } from "./dom.js";

const PREFIX = "holdshort-1:";

export function recall<T>(name: string): T | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function keep(name: string, value: unknown): void {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    show("kept", "This browser would not keep your text, so a reload loses it.");
  }
}

/** Gives the controls their kept values. The function that it returns keeps their present ones. */
export function keptControls(...ids: string[]): () => void {
  const controls = ids.map((id) => byId(id, HTMLElement) as HTMLInputElement);
  const property = ({ type }: HTMLInputElement) => (type === "checkbox" ? "checked" : "value");
  for (const control of controls) {
    const value = recall(control.id);
    if (value !== undefined) Object.assign(control, { [property(control)]: value });
  }
  return () => controls.forEach((control) => keep(control.id, control[property(control)]));
}

export function startReset(): void {
  byId("reset", HTMLButtonElement).addEventListener("click", () => {
    if (!confirm("Forget your commands, rules and policies, and start over?")) return;
    try {
      for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
    } catch {
      // Where storage is refused, nothing was kept.
    }
    location.reload();
  });
}
