// Wires up the page. A timeline is built when its finding is first opened, so hundreds of findings cost nothing.
import { grouped } from "./dom.js";
import { findingFor } from "./keys.js";
import { restoreTheme, switchTheme } from "./theme.js";
import { Timeline } from "./timeline.js";

const timelines = new Map();
const built = new Set();

/** On a narrow screen the lines wrap, which may push the one that matters out of its box. */
function showMarkedLine(box) {
  const line = box.querySelector(".good, .bad");
  if (!line) return;
  const top = line.getBoundingClientRect().top - box.getBoundingClientRect().top;
  box.scrollTop += top - Math.max(box.clientHeight - line.offsetHeight, 0) / 3;
}

function build(finding) {
  if (!finding.open || built.has(finding)) return;
  built.add(finding);
  finding.querySelectorAll(".blame pre").forEach(showMarkedLine);
  const root = finding.querySelector(".timeline");
  if (root) timelines.set(finding, new Timeline(root, finding.id));
}

/** Returns the finding, if it had to be opened. */
function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding") || (finding.open && !finding.hidden)) return undefined;
  finding.hidden = false;
  finding.open = true;
  build(finding);
  return finding;
}

function onKey(event) {
  const timeline = timelines.get(findingFor(event, [...timelines.keys()]));
  if (timeline?.press(event.key)) event.preventDefault();
}

async function copy({ currentTarget: control }) {
  const code = control.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    control.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard API.
    getSelection().selectAllChildren(code);
    control.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  control.addEventListener("blur", () => control.replaceChildren("Copy"), { once: true });
}

function filter({ currentTarget: input }) {
  const section = input.closest("section");
  const words = input.value.toLowerCase().split(/\s+/);
  const cards = [...section.querySelectorAll(".finding, .module")];
  for (const card of cards) {
    const text = (card.dataset.words ?? card.querySelector("summary").textContent).toLowerCase();
    card.hidden = !words.every((word) => text.includes(word));
  }
  const shown = cards.filter((card) => !card.hidden).length;
  const count = section.querySelector(".count");
  if (count) count.value = `${input.value ? `${grouped(shown)} of ` : ""}${grouped(cards.length)}`;
}

function wire(selector, type, listener) {
  for (const element of document.querySelectorAll(selector)) {
    element.hidden = false;
    element.addEventListener(type, listener);
  }
}

restoreTheme();
wire(".theme", "click", switchTheme);
wire(".copy", "click", copy);
wire(".filter", "input", filter);
wire(".finding", "toggle", (event) => build(event.currentTarget));
// The browser does the scrolling, so that it knows where Back leads.
wire("a.badge, a.link", "click", (event) => reveal(event.currentTarget.hash));
addEventListener("hashchange", () => reveal(location.hash)?.scrollIntoView());
document.addEventListener("keydown", onKey);
document.querySelectorAll(".finding[open]").forEach(build);
reveal(location.hash);
// The timelines have moved it since the browser scrolled.
document.getElementById(location.hash.slice(1))?.scrollIntoView();
