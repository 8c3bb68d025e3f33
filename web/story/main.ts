import published from "../../fixtures/story/spec.json";
import { MAX_AFFINITY, Story, type StorySpec, type StoryView } from "../../ts-core/story";
import { byId, el, fill, launch, onCommand, say } from "../shared/page";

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
  "condition-failed": "That way is closed to you, as things stand.",
  "unknown-choice": "That is not a choice here.",
};

let story: Story;

function choiceButton({ id, text, open }: StoryView["choices"][number], index: number): HTMLElement {
  return el(
    "button",
    { "data-command": id, "data-closed": !open, "aria-keyshortcuts": index + 1 },
    el("kbd", { "aria-hidden": "true" }, index + 1),
    el("span", {}, text),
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
  fill("characters", characters.map(characterRow));
  fill(
    "inventory",
    inventory.map(({ name, quantity }) => el("li", {}, name, quantity > 1 && ` × ${quantity}`)),
  );
  fill("notes", notes.map((note) => el("li", {}, note)).reverse());
}

function changesOfTrust(before: StoryView, after: StoryView): string[] {
  return after.characters.flatMap(({ name, affinity }, index) => {
    const change = affinity - (before.characters[index]?.affinity ?? affinity);
    return change ? [`${name} trusts you ${change > 0 ? "more" : "less"}.`] : [];
  });
}

onCommand((command) => {
  const before = story.view();
  const result = story.step(command);
  draw();
  if (result.ok) say(changesOfTrust(before, story.view()).join(" "));
  else say(REJECTIONS[result.reason], { rejected: true });
  byId("passage").scrollIntoView({ block: "nearest" });
});

launch<StorySpec>(published, (spec) => {
  story = new Story(spec);
  fill("title", [spec.title]);
  draw();
  say("");
  return () => story.snapshot();
});
