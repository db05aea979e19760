// The box that finds a body by its id or its name.
import { byId } from "./dom";

const MOST_SUGGESTIONS = 1000;

export class Finder {
  private names: [number, string][] = [];

  /** `found` gets the id, or 0 if there is no such name. */
  constructor(found: (id: number, asked: string) => void) {
    const box = byId("find", HTMLInputElement);
    box.onchange = () => {
      const asked = box.value.trim();
      if (asked === "") return;
      found(/^\d+$/.test(asked) ? Number(asked) : this.idOf(asked), asked);
      box.blur();
    };
  }

  list(names: [number, string][]): void {
    this.names = names;
    const distinct = [...new Set(names.map(([, name]) => name))].slice(0, MOST_SUGGESTIONS);
    byId("names", HTMLElement).replaceChildren(...distinct.map((name) => new Option(name)));
  }

  /** The first with that very name, or else with that text in its name. */
  private idOf(asked: string): number {
    const match =
      this.names.find(([, name]) => name === asked) ??
      this.names.find(([, name]) => name.toLowerCase().includes(asked.toLowerCase()));
    return match?.[0] ?? 0;
  }
}
