import assert from "node:assert/strict";
import { test } from "node:test";
import figures from "../fixtures/story/figures.json";
import spec from "../fixtures/story/spec.json";
import { type Situation, Story } from "./story";

function storyAt(node: string, { aff, flags = [], items }: Partial<Situation> = {}): Story {
  const { initial } = spec;
  return new Story({
    ...spec,
    initial: { node, aff: { ...initial.aff, ...aff }, flags, items: { ...initial.items, ...items } },
  });
}

function isOpen(story: Story, id: string): boolean | undefined {
  return story.view().choices.find((choice) => choice.id === id)?.open;
}

test("starts with the published text and digest", () => {
  const story = new Story(spec);
  assert.equal(story.digestText(), figures.startText);
  assert.equal(story.snapshot().digest, figures.startDigest);
});

test("the first open choices give the published trajectory", () => {
  const story = new Story(spec);
  const row = (step: number, choice: string | null) => {
    const { node, aff, flags } = story.snapshot();
    return { step, choice, node, ...aff, flags: flags.length, items: story.view().inventory.length };
  };
  const firstOpen = () => story.view().choices.find(({ open }) => open);
  const rows = [row(0, null)];
  for (let choice = firstOpen(); choice; choice = firstOpen()) {
    assert.deepEqual(story.step(choice.id), { ok: true, reason: "chosen" });
    rows.push(row(rows.length, choice.id));
  }
  assert.deepEqual(rows, figures.trajectory);
  assert.equal(story.view().ending, "the Lamp Keeper");
});

test("rejects anything but an id at the current node, and changes nothing", () => {
  const story = new Story(spec);
  const before = story.snapshot();
  for (const command of ["c_pier_2a", "", "constructor", "__proto__", undefined, null, 0, ["c_pier_1a"]]) {
    assert.deepEqual(story.step(command), { ok: false, reason: "unknown-choice" });
  }
  assert.deepEqual(story.snapshot(), before);
});

test("rejects a closed choice, and changes nothing", () => {
  const story = storyAt("d_tavern_1");
  const before = story.snapshot();
  assert.deepEqual(story.step("c_tavern_1b"), { ok: false, reason: "condition-failed" });
  assert.deepEqual(story.snapshot(), before);
});

test("bounds on affinities and quantities are inclusive", () => {
  const atLeast65 = (hui: number) => isOpen(storyAt("d_tavern_3", { aff: { hui } }), "c_tavern_3b");
  const atMost50 = (mu: number) => isOpen(storyAt("d_dq_1", { aff: { mu }, items: { ledger: 1 } }), "c_dq_1a");
  const costs2 = (shilling: number) => isOpen(storyAt("d_mk_2", { items: { shilling } }), "c_mk_2a");
  assert.deepEqual([64, 65, 66].map(atLeast65), [false, true, true]);
  assert.deepEqual([49, 50, 51].map(atMost50), [true, true, false]);
  assert.deepEqual([1, 2, 3].map(costs2), [false, true, true]);
});

test("a condition can need flags set, or unset", () => {
  assert.equal(isOpen(storyAt("d_ch_2", { flags: ["gave_name"] }), "c_ch_2b"), false);
  assert.equal(isOpen(storyAt("d_ch_2", { flags: ["gave_name", "read_letter"] }), "c_ch_2b"), true);
  assert.equal(isOpen(storyAt("d_tc_3"), "c_tc_3a"), true);
  assert.equal(isOpen(storyAt("d_tc_3", { flags: ["accused_yan"] }), "c_tc_3a"), false);
});

test("affinities stop at 0 and 100, and quantities at 0", () => {
  const after = (story: Story, command: string) => {
    story.step(command);
    return story.snapshot();
  };
  assert.equal(after(storyAt("d_tavern_1", { aff: { hui: 96 } }), "c_tavern_1a").aff.hui, 100);
  assert.equal(after(storyAt("d_tavern_1", { aff: { hui: 9 } }), "c_tavern_1c").aff.hui, 0);
  assert.equal(after(storyAt("d_mk_1", { items: { shilling: 1 } }), "c_mk_1c").items.shilling, 0);
});

test("the digest sorts names by code point, and lists only held items", () => {
  const story = storyAt("d_ch_1", { aff: { mu_2: 1, mu2: 2 }, flags: ["b", "a_", "a1"], items: { rope: 2 } });
  assert.equal(story.digestText(), "d_ch_1|hui=50,mu=50,mu2=2,mu_2=1,shen=50,yan=20|a1,a_,b|rope|d_ch_1");
});

test("playing changes neither the spec nor an earlier snapshot", () => {
  const story = new Story(spec);
  const shared = { initial: spec.initial, snapshot: story.snapshot() };
  const copy = structuredClone(shared);
  for (const command of ["c_pier_1b", "c_pier_2a", "c_tavern_1a"]) assert.ok(story.step(command).ok);
  assert.deepEqual(shared, copy);
});

test("a choice lists just the parts of its condition that fail", () => {
  const [sell] = storyAt("d_dq_1", { aff: { mu: 51 }, items: { ledger: 1 } }).view().choices;
  assert.deepEqual(sell?.needs, [{ kind: "atMost", name: "Inspector Mu", bound: 50, current: 51 }]);
});

test("a flag that is still to be found is only hinted at, even where the spec has no hint", () => {
  const initial = { ...spec.initial, node: "d_ho_1" };
  const needs = (hints: Record<string, string>) => new Story({ ...spec, initial, hints }).view().choices[1]?.needs;
  assert.deepEqual(needs(spec.hints), [{ kind: "flags", note: "A closer look at the wreck", wanted: true }]);
  assert.deepEqual(needs({}), [{ kind: "flags", note: "Something that you have not found yet", wanted: true }]);
});

test("the view uses display names", () => {
  const view = storyAt("d_tavern_1", { flags: ["heron_due"], items: { shilling: 2 } }).view();
  assert.deepEqual(view.scene, { id: "tavern", name: "The Drowned Bell" });
  assert.equal(view.text, spec.nodes.d_tavern_1.text);
  assert.equal(view.ending, null);
  assert.deepEqual(view.characters[0], { id: "yan", ...spec.characters.yan, affinity: 20 });
  assert.deepEqual(view.inventory, [{ id: "shilling", name: "Shilling", quantity: 2 }]);
  assert.deepEqual(view.notes, [spec.flags.heron_due]);
});

test("a node that the spec lacks is an error, even if every object inherits its name", () => {
  assert.throws(() => storyAt("constructor").step("c_pier_1a"), RangeError);
});
