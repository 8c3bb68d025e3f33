// Turning what a page's `locate` returns into a click, and showing where that click went.

import type { Target } from "./controls";
import { elementAt, nameOf } from "./reach";

const MODIFIERS = ["Shift", "Control", "Alt", "Meta"];

export interface Located extends Target {
  keys: string[];
  /** What lies over a canvas at that point. It may be a layer that takes the canvas's clicks, so it is no obstacle. */
  cover?: string;
}

interface Place {
  x: number;
  y: number;
  keys?: string[];
}

const isInView = ({ x, y }: Place) => x >= 0 && y >= 0 && Math.round(x) < innerWidth && Math.round(y) < innerHeight;

function isPlace(found: unknown): found is Place {
  const { x, y, keys = [] } = Object(found);
  return Number.isFinite(x) && Number.isFinite(y) && Array.isArray(keys) && keys.every((it) => MODIFIERS.includes(it));
}

function unfit(found: unknown): string {
  const text = JSON.stringify(found, (_, it) => (typeof it === "number" && !Number.isFinite(it) ? String(it) : it));
  return `\`locate\` gave ${text}, and must give null or { x, y }, with any \`keys\` from ${MODIFIERS.join(", ")}`;
}

/** A string says why there is no click. `locate` is asked again if the page had to be scrolled. */
export async function clickAt(first: unknown, locate: () => unknown): Promise<Located | string> {
  let place = first;
  if (isPlace(place) && !isInView(place)) {
    scrollBy({ left: place.x - innerWidth / 2, top: place.y - innerHeight / 2, behavior: "instant" });
    place = await locate();
  }
  if (!isPlace(place)) return unfit(place);
  const [x, y] = [Math.round(place.x), Math.round(place.y)];
  const element = isInView(place) && elementAt(x, y);
  if (!element) return `\`locate\` gave (${x}, ${y}), which is outside the viewport of ${innerWidth} by ${innerHeight}`;
  const covers =
    element.localName !== "canvas" && document.elementsFromPoint(x, y).some((it) => it.localName === "canvas");
  const cover = covers ? nameOf(element) : undefined;
  return { element, x, y, keys: place.keys ?? [], cover, control: 0, index: 0, last: true };
}

/** Draws a ring and a dot for the screenshot. A popover lies above even a modal dialog. */
export function markClick(x: number, y: number): void {
  const ring = document.createElement("div");
  ring.style.cssText = `all: initial; position: fixed; left: ${x - 18}px; top: ${y - 18}px; width: 30px; height: 30px;
    border: 3px solid #f0f; border-radius: 50%; box-shadow: 0 0 0 2px #fff; z-index: 2147483647;
    background: radial-gradient(circle, #f0f 2px, #fff 3px, transparent 4px)`;
  ring.popover = "manual";
  document.documentElement.append(ring);
  ring.showPopover?.();
}
