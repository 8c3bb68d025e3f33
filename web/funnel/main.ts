import published from "../../fixtures/funnel/spec.json";
import {
  BATCH_LIMIT,
  Funnel,
  type FunnelResult,
  type FunnelSnapshot,
  type FunnelSpec,
  type StepCounts,
} from "../../ts-core/funnel";
import { runGame } from "../shared/game";
import { byId, el, fill, say, titled } from "../shared/page";
import { readCount } from "./count";

const PARTS: [name: string, label: string, count: (step: StepCounts) => number][] = [
  ["first", "Completed at once", (step) => step.completed - step.recovered],
  ["recovered", "Recovered on a retry", (step) => step.recovered],
  ["skipped", "Skipped", (step) => step.skipped],
  ["stuck", "Stuck", (step) => step.stuck],
  ["abandoned", "Abandoned", (step) => step.abandoned],
];

let funnel: Funnel;

const isEmpty = () => funnel.snapshot().players === 0;
const number = (count: number) => count.toLocaleString("en");
const percent = (part: number, whole: number) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const lost = (step: StepCounts) => step.abandoned + step.stuck;

function segment(name: string, label: string, count: number, players: number): HTMLElement {
  const [share, text] = [count / (players || 1), `${label}: ${number(count)}`];
  const attributes = { class: name, style: `width: ${100 * share}%`, title: text, role: "img", "aria-label": text };
  return el("span", attributes, count > 0 && el("span", {}, number(count)));
}

function row(name: string, detail: string, segments: HTMLElement[], ...rest: HTMLElement[]): HTMLElement {
  const heading = el("p", {}, el("b", {}, name), el("small", {}, detail));
  return el("li", {}, heading, el("div", { class: "bar" }, ...segments), ...rest);
}

/** These parts of a bar are often too thin to hold their number. */
function smallCounts(step: StepCounts): HTMLElement {
  const counts = PARTS.slice(1).filter(([, , count]) => count(step) > 0);
  const texts = counts.map(([name, , count]) =>
    el("span", {}, el("i", { class: name }), `${number(count(step))} ${name}`),
  );
  return el("p", { class: "counts" }, ...texts);
}

function draw({ players, finished, steps }: FunnelSnapshot): void {
  const [worst] = steps.filter(lost).sort((a, b) => lost(b) - lost(a));
  const totals = {
    Players: number(players),
    Finished: number(finished),
    Completion: percent(finished, players),
    "Largest loss": worst ? titled(worst.id) : "–",
  };
  fill(
    "totals",
    Object.entries(totals).map(([name, value]) =>
      el("div", {}, el("dt", { class: "label" }, name), el("dd", {}, value)),
    ),
  );
  const rows = steps.map((step) =>
    row(
      titled(step.id),
      `${number(step.entered)} entered`,
      PARTS.map(([name, label, count]) => segment(name, label, count(step), players)),
      smallCounts(step),
      el(
        "p",
        { class: "loss" },
        el("b", {}, `${number(lost(step))} lost`),
        el("small", {}, percent(lost(step), step.entered)),
      ),
    ),
  );
  const end = el("p", {}, el("b", {}, percent(finished, players)), el("small", {}, "of all"));
  fill("stages", [...rows, row("Finished", "", [segment("finished", "Finished", finished, players)], end)]);
  fill("send", [isEmpty() ? "Simulate" : "Add"]);
}

function give(command: unknown): FunnelResult {
  const before = funnel.snapshot().players;
  const result = funnel.step(command);
  if (!result.ok) {
    say(`Give a whole number of players, from 0 to ${number(BATCH_LIMIT - 1)}.`, { rejected: true });
    return result;
  }
  const after = funnel.snapshot();
  draw(after);
  const sum = before > 0 ? ` In all, the chart has ${number(after.players)} players.` : "";
  say(`${number(result.finished)} of these ${number(after.players - before)} finished.${sum}`);
  return result;
}

function mount(spec: FunnelSpec): () => unknown {
  funnel = new Funnel(spec);
  const batches = [...new Set([1, 10, 100, spec.funnel.players])];
  fill(
    "batches",
    batches.map((size) => el("button", { class: "button", "data-command": size }, `+${number(size)}`)),
  );
  draw(funnel.snapshot());
  say("Send some players through the tutorial.");
  return () => funnel.snapshot();
}

/** The example has a machine of its own, so that its players are never among the player's. */
function showExample(): void {
  const example = new Funnel(published);
  example.step(published.funnel.players);
  draw(example.snapshot());
  say(`This is an example of ${number(published.funnel.players)} players. Your own run replaces it.`);
}

fill(
  "legend",
  PARTS.map(([name, label]) => el("li", {}, el("i", { class: name }), label)),
);
const move = runGame<FunnelSpec>("funnel", published, { mount, give, read: Number, noun: "run" });
byId("batch").addEventListener("submit", (event) => {
  event.preventDefault();
  move(readCount(byId<HTMLInputElement>("players").value));
});
if (isEmpty()) showExample();
