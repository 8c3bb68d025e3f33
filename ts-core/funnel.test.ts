import assert from "node:assert/strict";
import { test } from "node:test";
import spec from "../fixtures/funnel/spec.json";
import { BATCH_LIMIT, Funnel } from "./funnel";

test("15,582 of the spec's players finish, and nobody is lost between steps", () => {
  const funnel = new Funnel(spec);
  assert.deepEqual(funnel.step(spec.funnel.players), { ok: true, finished: 15_582, reason: null });

  let remaining = spec.funnel.players;
  for (const { entered, completed, skipped, abandoned, stuck } of funnel.snapshot().steps) {
    assert.equal(entered, remaining);
    assert.equal(entered, completed + skipped + abandoned + stuck);
    remaining = completed + skipped;
  }
  assert.equal(remaining, funnel.snapshot().finished);
});

test("batches continue one stream of draws", () => {
  const [whole, split] = [new Funnel(spec), new Funnel(spec)];
  whole.step(100);
  for (const batch of [1, 0, 60, 39]) split.step(batch);
  assert.deepEqual(split.snapshot(), whole.snapshot());
});

test("without retries, everyone who fails is stuck", () => {
  const steps = {
    ...spec.funnel.steps,
    tap_board: { skipPermille: 0, failPermille: 1000, abandonPermille: 0 },
  };
  const funnel = new Funnel({ ...spec, funnel: { ...spec.funnel, retryMax: 0, steps } });
  funnel.step(10);
  const stuck = funnel.snapshot().steps.map((counts) => counts.stuck);
  assert.deepEqual(stuck, [10, 0, 0, 0, 0]);
});

test("anything but a whole number of players is rejected", () => {
  const funnel = new Funnel(spec);
  for (const command of [-1, 1.5, Number.NaN, BATCH_LIMIT, 2n ** 53n, true, "3", null, [3]]) {
    assert.deepEqual(funnel.step(command), { ok: false, finished: 0, reason: "bad-player-count" });
  }
  assert.deepEqual(funnel.snapshot(), new Funnel(spec).snapshot());
});

test("a step without rates is refused, whatever its name", () => {
  const steps = [{ id: "constructor", trigger: "tap", skippable: false, hintMs: 0 }];
  assert.throws(() => new Funnel({ ...spec, steps }), RangeError);
});
