import assert from "node:assert/strict";
import { test } from "node:test";
import spec from "../fixtures/tutorial/spec.json";
import { Tutorial } from "./tutorial";

const AT_SECOND_STEP = ["start", "trigger:first_tap"];
const FINISHED = [...AT_SECOND_STEP, "skip", "trigger:shop_open", "skip", "trigger:place_done"];

function tutorialAfter(commands: readonly string[]): Tutorial {
  const tutorial = new Tutorial(spec);
  for (const command of commands) tutorial.step(command);
  return tutorial;
}

test("the dump lists every step's status", () => {
  assert.equal(
    tutorialAfter(AT_SECOND_STEP).snapshot().dump,
    "started=true cursor=1 | tap_board=done,merge_two=active,open_shop=pending,buy_item=pending,place_item=pending",
  );
});

test("an accepted command names the step that it acted on", () => {
  const result = tutorialAfter(AT_SECOND_STEP).step("skip");
  assert.deepEqual(result, { ok: true, step: "merge_two", status: "skipped", cursor: 2, reason: "skip" });
});

test("going back from the end reopens steps, and is logged", () => {
  const { statuses, progress, log } = tutorialAfter([...FINISHED, "back", "back"]).snapshot();
  assert.deepEqual(statuses, ["done", "skipped", "done", "active", "pending"]);
  assert.equal(progress, 3);
  assert.deepEqual(log.slice(-3), ["done:place_item", "back:place_item", "back:buy_item"]);
});

test("reset gives a new state", () => {
  assert.deepEqual(tutorialAfter([...FINISHED, "reset"]).snapshot(), tutorialAfter([]).snapshot());
});

test("an empty tutorial can't start, and counts as finished", () => {
  const empty = new Tutorial({ steps: [] });
  const reasons = ["start", "skip", "back"].map((command) => empty.step(command).reason);
  assert.deepEqual(reasons, ["empty-tutorial", "finished", "not-started"]);
});

const REJECTIONS: [history: string[], command: unknown, reason: string, activeStep: string][] = [
  [[], "trigger:first_tap", "not-started", ""],
  [[], "skip", "not-started", ""],
  [[], "back", "not-started", ""],
  [[], ["start"], "unknown-command", ""],
  [["start"], "start", "already-started", "tap_board"],
  [["start"], "trigger:a:b", "wrong-event:a:b", "tap_board"],
  [["start"], "skip", "not-skippable:tap_board", "tap_board"],
  [["start"], "back", "no-previous", "tap_board"],
  [FINISHED, "trigger:place_done", "finished", ""],
  [FINISHED, "skip", "finished", ""],
];

for (const [history, command, reason, step] of REJECTIONS) {
  test(`${JSON.stringify(command)} is rejected as ${reason}, changing nothing`, () => {
    const tutorial = tutorialAfter(history);
    const before = tutorial.snapshot();
    const status = step ? "active" : "pending";
    assert.deepEqual(tutorial.step(command), { ok: false, step, status, cursor: before.cursor, reason });
    assert.deepEqual(tutorial.snapshot(), before);
  });
}
