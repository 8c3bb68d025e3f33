// What the four pages share: building elements, and telling the player what happened.

type Attributes = Record<string, string | number | boolean | undefined>;
type Child = Node | string | number | false;

/** Children are nodes or text, never markup, so a spec's words can't become elements. */
export function el(tag: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.filter((it) => it !== false).map((it) => (typeof it === "number" ? String(it) : it)));
  return element;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}`);
  return element as T;
}

/** One of the page's own <symbol> drawings. */
export function art(name: string): SVGElement {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use?.setAttribute("href", `#art-${name}`);
  svg?.setAttribute("aria-hidden", "true");
  svg?.append(use as SVGElement);
  return svg as SVGElement;
}

/** "tap_board" as "Tap board". */
export function titled(id: string): string {
  return id.charAt(0).toUpperCase() + id.slice(1).replaceAll("_", " ");
}

/**
 * Replaces the children that changed. If the keyboard was on a button among them, it goes to the one that now has
 * its place, or to `refuge` if none is left.
 */
export function fill(id: string, children: Child[], refuge?: HTMLElement): void {
  const parent = byId(id);
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement as HTMLButtonElement);
  const [old, wanted] = [[...parent.childNodes], [...el("div", {}, ...children).childNodes]];
  for (const node of old.slice(wanted.length)) node.remove();
  for (const [index, node] of wanted.entries()) {
    if (!old[index]) parent.append(node);
    else if (!old[index].isEqualNode(node)) old[index].replaceWith(node);
  }
  if (focused >= 0) (buttons()[focused] ?? buttons().at(-1) ?? refuge)?.focus({ preventScroll: true });
}

let moving = true;

/** Runs moves that nobody watches, such as those of a save, with no scrolling or animation. */
export function withoutMotion<T>(action: () => T): T {
  moving = false;
  try {
    return action();
  } finally {
    moving = true;
  }
}

export function animate(element: Element, frames: PropertyIndexedKeyframes, duration: number): void {
  if (moving && !matchMedia("(prefers-reduced-motion: reduce)").matches)
    element.animate(frames, { duration, easing: "ease-out" });
}

/** Scrolls no further than it takes to show the element. */
export function reveal(element: Element): void {
  if (moving) element.scrollIntoView({ block: "nearest" });
}

export function say(text: string, { rejected = false } = {}): void {
  const notice = byId("notice");
  notice.textContent = text;
  notice.classList.toggle("rejected", rejected);
  if (!rejected) return;
  // In its own place, where it covers no control.
  reveal(notice);
  animate(notice, { translate: ["0", "-6px", "6px", "-3px", "0"] }, 250);
}
