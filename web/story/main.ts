import published from "../../fixtures/story/spec.json";
import { MAX_AFFINITY, type Need, Story, type StoryResult, type StorySpec, type StoryView } from "../../ts-core/story";
import { runGame } from "../shared/game";
import { byId, el, fill, reveal, say } from "../shared/page";

/** The scenes that each drawing stands for. Any other gets the pier. */
const DRAWINGS = {
  town: ["streets", "market"],
  room: ["tavern", "customs", "office", "warehouse"],
  boat: ["lifeboat", "ferry"],
  cave: ["cave"],
  wreck: ["wreck"],
  chapel: ["chapel"],
  tower: ["lighthouse"],
};
const REJECTIONS = {
  "condition-failed": "That way is closed to you.",
  "unknown-choice": "That is not a choice here.",
};

let story: Story;

function needText(need: Need): string {
  if (need.kind === "flags") return `${need.wanted ? "Needs" : "Ruled out"}: ${need.note}`;
  const { kind, name, bound, current } = need;
  if (kind === "items") return `Needs: ${name}${bound > 1 ? ` × ${bound} (you have ${current})` : ""}`;
  return `Needs: ${name}'s trust at ${bound} or ${kind === "atLeast" ? "more" : "less"} (now ${current})`;
}

function choiceButton({ id, text, open, needs }: StoryView["choices"][number], index: number): HTMLElement {
  return el(
    "button",
    { "data-command": id, "data-closed": !open, "aria-keyshortcuts": index + 1 },
    el("kbd", { "aria-hidden": "true" }, index + 1),
    el("span", {}, text, ...needs.map((need) => el("small", { class: "need" }, needText(need)))),
    !open && el("small", { class: "label" }, "closed"),
  );
}

function characterRow({ name, role, affinity }: StoryView["characters"][number]): HTMLElement {
  const meter = el("div", { class: "meter", style: `--share: ${affinity / MAX_AFFINITY}` });
  return el("li", { title: role }, el("span", {}, name), meter, el("b", {}, affinity));
}

function draw(): void {
  const { scene, text, ending, choices, characters, inventory, notes } = story.view();
  const [drawing = "pier"] = Object.entries(DRAWINGS).find(([, scenes]) => scenes.includes(scene.id)) ?? [];
  const view = byId("view");
  if (view.dataset.drawing !== drawing) byId("foreground").setAttribute("href", `#art-${drawing}`);
  Object.assign(view.dataset, { drawing, node: story.snapshot().node });
  fill("passage", [
    ending !== null && el("p", { class: "label" }, "The end"),
    el("h2", {}, ending ?? scene.name),
    el("p", { class: "prose" }, text),
  ]);
  fill("choices", choices.map(choiceButton));
  byId("replay").hidden = ending === null;
  fill("characters", characters.map(characterRow));
  fill(
    "inventory",
    inventory.map(({ name, quantity }) => el("li", {}, name, quantity > 1 && `\u00a0×\u00a0${quantity}`)),
  );
  fill("notes", notes.map((note) => el("li", {}, note)).reverse());
}

function changesOfTrust(before: StoryView, after: StoryView): string[] {
  return after.characters.flatMap(({ name, affinity }, index) => {
    const change = affinity - (before.characters[index]?.affinity ?? affinity);
    return change ? [`${name} trusts you ${change > 0 ? "more" : "less"}.`] : [];
  });
}

function give(command: unknown): StoryResult {
  const before = story.view();
  const result = story.step(command);
  if (!result.ok) {
    const needs = before.choices.find(({ id }) => id === command)?.needs ?? [];
    say([REJECTIONS[result.reason], ...needs.slice(0, 1).map(needText)].join(" "), { rejected: true });
    return result;
  }
  draw();
  const after = story.view();
  say(changesOfTrust(before, after).join(" "));
  // Not the button that begins again, or one Enter too many would wipe the ending.
  if (after.ending !== null) byId("passage").focus({ preventScroll: true });
  reveal(byId("passage"));
  return result;
}

function mount(spec: StorySpec): () => unknown {
  story = new Story(spec);
  fill("title", [spec.title]);
  draw();
  say("");
  return () => story.snapshot();
}

byId("replay").addEventListener("click", () => {
  byId("again").click();
  byId("choices").querySelector("button")?.focus({ preventScroll: true });
  reveal(byId("again"));
});
runGame<StorySpec>("story", published, { mount, give, noun: "story" });
