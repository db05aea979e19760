// Names and messages reach the page only as text nodes.

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** Replacing a text node between a press and its release would lose the click. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function swatch(color: string): HTMLElement {
  const element = make("span");
  element.className = "swatch";
  element.style.background = color;
  return element;
}

/** A button or a box that the pointer has clicked would otherwise take the space bar. */
export function dropFocusAfterClicks(): void {
  window.addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && target instanceof HTMLElement && target.matches("button, [type=checkbox]"))
      target.blur();
  });
}

/** Calls `action` for a key that no control has a use for. */
export function onKey(key: string, action: () => void): void {
  window.addEventListener("keydown", (event) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey) return;
    const users =
      key === " "
        ? "button, input:not([type=range]), select"
        : "input:not([type=checkbox]), select";
    if (event.target instanceof Element && event.target.matches(users)) return;
    event.preventDefault();
    action();
  });
}
