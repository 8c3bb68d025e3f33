// Runs ahead of a suite's own page while the harness plays it. It finds controls and reads the state,
// but the input comes from WebDriver, and only the harness knows what the state should be.

import { encode, lastText, ValueProblem } from "../core/canonical";
import { classesOf, messageOf, stackOf } from "../core/machine";
import { restore } from "../core/stored";
import { briefTimers, isBusy, watchActivity } from "./activity";
import { findControl, nextGesture, type Target } from "./controls";
import { dropPoint, standInForDragAndDrop } from "./drag";
import { pickValue, selectText } from "./fields";
import { presses, scrollingOf } from "./reach";

interface Trouble {
  message: string;
  stack?: string;
  /** The classes of an uncaught exception, which a step that raises may well cause. */
  thrown?: string[];
}

interface NavigationDetails {
  destination: { sameDocument: boolean };
  downloadRequest: string | null;
}

const LEFT: Trouble = { message: "it was left or reloaded, as by a link, or a form without preventDefault()" };

const PROBE = "http://crosshost.invalid";
const PROBE_MILLISECONDS = 1500;
// The page's own timers are watched, and this one must not make it look busy.
const { setTimeout } = window;

let probes = 0;
let probeReported = () => {};
let snapshot: (() => unknown) | undefined;
let troubles: Trouble[] = [];
let aimedAt: Target | undefined;
let aimedFor: unknown;
let press: "none" | "hit" | "missed" = "none";
let scrollingAtPress = "";

function thrown(who: string, error: unknown): Trouble {
  return { message: `${who} threw ${classesOf(error)[0]}: ${messageOf(error)}`, stack: stackOf(error) };
}

function uncaught(error: unknown): void {
  troubles.push({ ...thrown("it", error), thrown: classesOf(error) });
}

/** Whether the page scrolled the control away under a held button, as Firefox does a frame after typing. */
function slipped(releasedOn: Element): boolean {
  // A field has the focus from the press on, and a drag is meant to end elsewhere.
  if (!aimedAt?.element.isConnected || aimedAt.text !== undefined || aimedAt.drop) return false;
  return !presses(releasedOn, aimedAt.element) && scrollingOf(aimedAt.element) !== scrollingAtPress;
}

/** A control may move between being found and being pressed. The page must not see a press that misses. */
function guard(event: Event): void {
  if (!event.isTrusted) return;
  const target = event.composedPath()[0] as Element;
  if (event.type === "pointerdown") {
    press = aimedAt && presses(target, aimedAt.element) ? "hit" : "missed";
    scrollingAtPress = scrollingOf(aimedAt?.element);
  }
  if (event.type === "pointerup" && slipped(target)) press = "missed";
  if (press !== "missed") return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** A browser may hold back its reports of blocked loads. They come in order, so one of our own shows that all are in. */
function violationsReported(): Promise<void> {
  return new Promise((resolve) => {
    probeReported = resolve;
    new Image().src = `${PROBE}/${probes++}`;
    setTimeout(resolve, PROBE_MILLISECONDS);
  });
}

async function readState(): Promise<string | undefined> {
  if (!snapshot) return undefined;
  try {
    encode({ state: await snapshot() });
    return lastText();
  } catch (error) {
    const unfit = error instanceof ValueProblem && { message: `its ${error.steps.join(".")} ${error.message}` };
    troubles.push(unfit || thrown("its snapshot function", error));
    return undefined;
  }
}

/** As the harness reads it: a Control in hosts/stage.py, or the obstacle. */
function aimAt(found: Target | string): object | string {
  if (typeof found === "string") return found;
  aimedAt = found;
  const { x, y, text, last } = found;
  return { x, y, text, last, way: found.drop ? "drag" : found.pick === undefined ? "click" : "pick" };
}

/** What follows a gesture that did not give the command yet. Null if that gesture missed. */
async function proceed(): Promise<string> {
  if (press !== "hit" || !aimedAt) return "null";
  await briefTimers();
  const found = nextGesture(aimedFor, aimedAt);
  // The press is kept while the harness waits for an obstacle to go.
  if (typeof found !== "string") press = "none";
  return JSON.stringify(aimAt(found));
}

/** The state, and the first of the coming commands' controls that exists. Before it, why each other one doesn't. */
async function look(commands: string): Promise<string> {
  if (!snapshot && !troubles.length) troubles.push(LEFT);
  await briefTimers();
  if (commands === "[]") await violationsReported();
  const state = await readState();
  const controls = [];
  aimedAt = undefined;
  for (const command of JSON.parse(commands)) {
    const found = findControl(restore(command));
    controls.push(aimAt(found));
    if (typeof found === "string") continue;
    aimedFor = restore(command);
    break;
  }
  const reply = JSON.stringify({ state, controls, troubles, pressed: press === "hit", busy: isBusy() });
  troubles = [];
  press = "none";
  return reply;
}

async function mount(spec: string): Promise<void> {
  const { crosshostMount } = window as { crosshostMount?: unknown };
  snapshot = undefined;
  localStorage.clear();
  sessionStorage.clear();
  if (typeof crosshostMount !== "function") {
    troubles.push({ message: "it defines no function window.crosshostMount" });
    return;
  }
  try {
    const returned = await crosshostMount(restore(JSON.parse(spec)));
    if (typeof returned === "function") snapshot = returned;
    else troubles.push({ message: "its crosshostMount must return a function that gives the snapshot" });
  } catch (error) {
    troubles.push(thrown("its crosshostMount", error));
  }
}

watchActivity();
if (navigator.userAgent.includes("Firefox")) standInForDragAndDrop();
addEventListener("error", (event) => uncaught(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => uncaught(event.reason));
addEventListener("securitypolicyviolation", ({ blockedURI }) => {
  if (blockedURI.startsWith(PROBE)) probeReported();
  else troubles.push({ message: `it asked for something that is not packed into it (${blockedURI})` });
});
for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "keydown", "keyup"]) {
  addEventListener(type, guard, { capture: true });
}
// Browsers without this event leave the page, and the next look finds no machine.
(window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
  const { destination, downloadRequest } = event as Event & NavigationDetails;
  if (destination.sameDocument || downloadRequest !== null || !snapshot) return;
  event.preventDefault();
  troubles.push(LEFT);
});
// A dialog would stop the page until someone answers it.
Object.assign(window, { alert() {}, confirm: () => true });
Object.assign(window, {
  crosshost: {
    look,
    proceed,
    async selectText(): Promise<string> {
      if (press === "hit" && aimedAt) selectText(aimedAt.element);
      return "";
    },
    async pick(): Promise<string> {
      if (aimedAt?.pick === undefined || !aimedAt.element.isConnected) return "";
      press = "hit";
      pickValue(aimedAt.element, aimedAt.pick);
      return "";
    },
    async dropPoint(): Promise<string> {
      if (press !== "hit") return "null";
      await briefTimers();
      return JSON.stringify(dropPoint(aimedAt?.drop?.value));
    },
    async mount([spec, commands]: [string, string]): Promise<string> {
      // A module with top-level await may still be starting once the page has loaded.
      for (let tries = 0; tries < 100 && !("crosshostMount" in window) && !troubles.length; tries++) {
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      await mount(spec);
      return look(commands);
    },
  },
});
