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

/** A control that the pointer has used would otherwise take the space bar and the arrow keys. */
export function dropFocusAfterClicks(): void {
  let tabbed = false;
  window.addEventListener("keydown", ({ key }) => {
    tabbed ||= key === "Tab";
  });
  window.addEventListener("pointerdown", () => {
    tabbed = false;
  });
  window.addEventListener("change", ({ target }) => {
    if (!tabbed && target instanceof HTMLElement && target.matches("select, [type=number]"))
      target.blur();
  });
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
