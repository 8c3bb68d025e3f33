import assert from "node:assert/strict";
import { test } from "node:test";
import { Rng } from "./rng";

test("the 10,000th state from seed 1 is MINSTD's check value", () => {
  const rng = new Rng(1);
  for (let draw = 0; draw < 10_000; draw++) rng.below(2);
  assert.equal(rng.state, 399268537);
});

test("a seed is reduced by the modulus, and never to 0", () => {
  const states = [0, 2147483646, 2147483647, 2147483649].map((seed) => new Rng(seed).state);
  assert.deepEqual(states, [1, 2147483646, 1, 2]);
});

test("a shuffle swaps from the last index down to 1", () => {
  // The states are 48271 and 182605794: 1 modulo 3, then 0 modulo 2.
  const rng = new Rng(1);
  const items = ["a", "b", "c"];
  rng.shuffle(items);
  assert.deepEqual(items, ["c", "a", "b"]);
  assert.equal(rng.state, 182605794);
});
