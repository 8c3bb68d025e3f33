import published from "../../fixtures/tutorial/spec.json";
import {
  type StepStatus,
  TRIGGER_PREFIX,
  Tutorial,
  type TutorialAction,
  type TutorialResult,
  type TutorialSpec,
} from "../../ts-core/tutorial";
import { runGame } from "../shared/game";
import { art, byId, el, fill, reveal, say, titled } from "../shared/page";

/** What the player does to cause each event that the island has something for. */
const DEEDS = new Map([
  ["first_tap", "Tap the parcel to open it"],
  ["merge_done", "Tap a sprout to merge the two"],
  ["shop_open", "Open the shop"],
  ["purchase_done", "Buy the cottage"],
  ["place_done", "Build on the empty plot"],
]);
const REJECTIONS: Record<string, string> = {
  "already-started": "The tutorial has already started.",
  "empty-tutorial": "This tutorial has no steps.",
  finished: "There is no step left.",
  "not-started": "Press Start first.",
  "no-previous": "This is the first step.",
  "wrong-event": "Not that one: try what is ringed.",
  "not-skippable": "This step can't be skipped.",
};
const ACTIONS: Record<TutorialAction, string> = {
  start: "Started",
  done: "Done",
  skip: "Skipped",
  back: "Back to",
  reset: "All steps are reset.",
};
const TILES = 15;

let spec: TutorialSpec;
let tutorial: Tutorial;

/** The last step can't be skipped, so a player who bought no cottage gets a tent for the plot. */
function lacksCottage(statuses: StepStatus[]): boolean {
  return spec.steps.some((step, index) => step.trigger === "purchase_done" && statuses[index] === "skipped");
}

function deed(event: string, statuses: StepStatus[]): string | undefined {
  return event === "place_done" && lacksCottage(statuses) ? "No cottage: pitch a tent on the plot" : DEEDS.get(event);
}

function drawIsland(statuses: StepStatus[]): void {
  const stepOf = (event: string, status: StepStatus) =>
    spec.steps.find((step, index) => step.trigger === event && statuses[index] === status);
  const prop = (event: string, before: string, after: string, caption?: string) => {
    const active = stepOf(event, "active");
    const attributes = {
      "data-command": TRIGGER_PREFIX + event,
      "aria-label": deed(event, statuses) ?? caption,
      "aria-current": active && "step",
      "data-done": Boolean(stepOf(event, "done")),
      style: active && `--hint: ${active.hintMs}ms`,
    };
    return el("button", attributes, art(attributes["data-done"] ? after : before), caption ?? false);
  };
  const tiles = new Map<number, Element>([
    [0, art("tree")],
    [3, prop("merge_done", "sprout", "tree")],
    [4, prop("merge_done", "sprout", "flowers")],
    [7, prop("first_tap", "crate", "flowers")],
    [10, art("rock")],
    [11, art("flowers")],
    [13, prop("place_done", "plot", lacksCottage(statuses) ? "tent" : "hut")],
  ]);
  const others = new Set(spec.steps.map((step) => step.trigger).filter((event) => !DEEDS.has(event)));
  fill(
    "board",
    Array.from({ length: TILES }, (_, at) => el("div", {}, tiles.get(at) ?? false)),
  );
  fill("dock", [
    prop("shop_open", "shop", "shop", "Shop"),
    prop("purchase_done", "hut", "hut", "Cottage"),
    ...[...others].map((event) => prop(event, "crate", "flowers", titled(event))),
  ]);
}

function draw(): void {
  const { started, cursor, statuses, progress } = tutorial.snapshot();
  const { steps } = spec;
  const active = steps[statuses.indexOf("active")];
  const [label, heading] = active
    ? [`Step ${cursor + 1} of ${steps.length}`, deed(active.trigger, statuses) ?? titled(active.trigger)]
    : started
      ? ["Tutorial complete", "The island is yours"]
      : ["Welcome", "Press Start to settle the island"];
  fill("coach", [
    el("p", { class: "label" }, label),
    el("h2", {}, heading),
    el("div", { class: "meter", style: `--share: ${progress / (steps.length || 1)}` }),
  ]);
  fill(
    "steps",
    steps.map((step, index) => {
      const status = statuses[index];
      const remark = status === "pending" ? step.skippable && "optional" : status;
      return el("li", { class: status }, titled(step.id), el("small", {}, remark ?? false));
    }),
  );
  byId("start").classList.toggle("primary", !started);
  drawIsland(statuses);
}

function give(command: unknown): TutorialResult {
  const result = tutorial.step(command);
  if (result.ok) {
    draw();
    say(ACTIONS[result.reason] + (result.step && `: ${titled(result.step)}.`));
    reveal(byId("coach"));
  } else {
    say(REJECTIONS[result.reason.replace(/:.*/s, "")] ?? result.reason, { rejected: true });
  }
  return result;
}

function mount(chosen: TutorialSpec): () => unknown {
  spec = chosen;
  tutorial = new Tutorial(spec);
  draw();
  say("");
  return () => tutorial.snapshot();
}

runGame<TutorialSpec>("tutorial", published, { mount, give, noun: "game" });
