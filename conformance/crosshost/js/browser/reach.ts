// Finding a page's elements, and a point at which a pointer really reaches one.

export interface Point {
  x: number;
  y: number;
}

/** Whether a press on `hit` counts as one on the element that is aimed at. */
export type Reaches = (hit: Element | null, aimed: Element) => boolean;

/** Shares of a box's width and height: the middle first, since a control may be partly covered. */
const SHARES = [0.5, 0.25, 0.75, 0.08, 0.92];

/** In the order of the document, and through open shadow roots. */
export function* matching(selector: string, root: ParentNode = document): Generator<Element> {
  for (const element of root.querySelectorAll("*")) {
    if (element.matches(selector)) yield element;
    if (element.shadowRoot) yield* matching(selector, element.shadowRoot);
  }
}

/** The element and its ancestors as they are drawn, through slots and shadow roots. */
export function lineage(element: Element | null | undefined): Element[] {
  if (!element) return [];
  return [
    element,
    ...lineage(element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot)?.host),
  ];
}

/** Changes whenever something that holds the element is scrolled. */
export function scrollingOf(element: Element | undefined): string {
  return String(lineage(element).map((it) => [it.scrollLeft, it.scrollTop]));
}

export function elementAt(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  while (element?.shadowRoot) {
    const inner = element.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

/** A press on the element, and not on another control that lies within it. */
export const presses: Reaches = (hit, aimed) =>
  lineage(hit).find((it) => it === aimed || it.hasAttribute("data-command")) === aimed;

function freePoint(element: Element, reaches: Reaches): Point | undefined {
  for (const box of element.getClientRects()) {
    if (box.width < 2 || box.height < 2) continue;
    for (const down of SHARES) {
      for (const across of SHARES) {
        const [x, y] = [Math.floor(box.left + across * box.width), Math.floor(box.top + down * box.height)];
        if (reaches(elementAt(x, y), element)) return { x, y };
      }
    }
  }
  return undefined;
}

/** A point on the element, or else why a player can't use it. */
export function approach(element: Element, reaches: Reaches = presses): Point | string {
  const line = lineage(element);
  const visible = element.checkVisibility({ visibilityProperty: true });
  if (!visible || line.some((it) => getComputedStyle(it).opacity === "0")) return "is hidden";
  if (
    element.matches(":disabled, input[readonly], textarea[readonly]") ||
    line.some((it) => it.matches('[inert], [aria-disabled="true"]'))
  ) {
    return "is disabled";
  }
  const inView = freePoint(element, reaches);
  if (inView) return inView;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = element.getBoundingClientRect();
  const cover = elementAt(box.left + box.width / 2, box.top + box.height / 2);
  if (!cover || box.width < 2 || box.height < 2) return freePoint(element, reaches) ?? "is hidden";
  return freePoint(element, reaches) ?? (line.includes(cover) ? "takes no clicks" : `is covered by ${nameOf(cover)}`);
}

export function nameOf({ localName, id, classList }: Element): string {
  return `<${localName}${id ? ` id="${id}"` : classList.length ? ` class="${classList}"` : ""}>`;
}
