// Wires up the page. A timeline is built when its finding is first opened, so hundreds of findings cost nothing.
import { grouped } from "./dom.js";
import { Timeline } from "./timeline.js";

const timelines = new Map();

function build(finding) {
  const root = finding.querySelector(".timeline");
  if (finding.open && root && !timelines.has(finding)) timelines.set(finding, new Timeline(root, finding.id));
}

function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding")) return;
  finding.hidden = false;
  finding.open = true;
  build(finding);
  finding.scrollIntoView();
}

function heightOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0);
}

/** Keys go to the finding that has the focus. Otherwise, the arrows go to the one that fills most of the screen. */
function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.target.matches(".filter")) return;
  const scroller = event.target.closest(".scroll, pre");
  if (scroller === event.target && scroller.scrollWidth > scroller.clientWidth) return;
  let finding = event.target.closest(".finding[open]");
  if (!finding && event.key.startsWith("Arrow")) {
    const inSight = [...timelines.keys()].filter((it) => it.open && heightOnScreen(it) > 0);
    [finding] = inSight.sort((one, other) => heightOnScreen(other) - heightOnScreen(one));
  }
  if (timelines.get(finding)?.press(event.key)) event.preventDefault();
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
  const findings = [...section.querySelectorAll(".finding")];
  for (const finding of findings) {
    const text = finding.querySelector("summary").textContent.toLowerCase();
    finding.hidden = !words.every((word) => text.includes(word));
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  section.querySelector(".count").value = `${input.value ? `${grouped(shown)} of ` : ""}${grouped(findings.length)}`;
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function wire(selector, type, listener) {
  for (const element of document.querySelectorAll(selector)) {
    element.hidden = false;
    element.addEventListener(type, listener);
  }
}

wire(".theme", "click", switchTheme);
wire(".copy", "click", copy);
wire(".filter", "input", filter);
wire(".finding", "toggle", (event) => build(event.currentTarget));
wire("a.badge", "click", (event) => reveal(event.currentTarget.hash));
addEventListener("hashchange", () => reveal(location.hash));
document.addEventListener("keydown", onKey);
document.querySelectorAll(".finding[open]").forEach(build);
reveal(location.hash);
