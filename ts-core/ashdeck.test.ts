import assert from "node:assert/strict";
import { test } from "node:test";
import figures from "../fixtures/ashdeck/figures.json";
import spec from "../fixtures/ashdeck/spec.json";
import { Ashdeck, type AshdeckParams } from "./ashdeck";

/** The opening hand is jab, heavy, strike, guard, guard. */
function fightAfter(commands: readonly string[], params: Partial<AshdeckParams> = {}): Ashdeck {
  const fight = new Ashdeck({ ...spec, params: { ...spec.params, ...params } });
  for (const command of commands) fight.step(command);
  return fight;
}

function assertRejected(fight: Ashdeck, command: unknown, reason: string): void {
  const before = fight.snapshot();
  assert.deepEqual(fight.step(command), { ok: false, reason });
  assert.deepEqual(fight.snapshot(), before);
}

test("the spec's strategy ends in the published snapshot", () => {
  assert.deepEqual(fightAfter(spec.strategy).snapshot(), JSON.parse(figures.finalSnapshot));
});

test("block absorbs the attack and does not outlast the turn", () => {
  const partly = fightAfter(["p3", "e"]).snapshot();
  const wholly = fightAfter(["p3", "p3", "e"]).snapshot();
  assert.deepEqual([partly.playerHp, partly.block], [59, 0]);
  assert.deepEqual([wholly.playerHp, wholly.block], [60, 0]);
});

test("damage is capped at the enemy's HP", () => {
  const { dealt, enemyHp, won } = fightAfter(["p1"], { enemyHp: 10 }).snapshot();
  assert.deepEqual({ dealt, enemyHp, won }, { dealt: 10, enemyHp: 0, won: true });
});

test("a fatal attack starts no new turn", () => {
  const fight = fightAfter(["p1"], { playerHp: 4 });
  const before = fight.snapshot();
  fight.step("e");
  assert.deepEqual(fight.snapshot(), { ...before, playerHp: 0, over: true });
  assertRejected(fight, "p0", "fight-over");
});

test("the first command past the turn limit loses the fight", () => {
  const fight = fightAfter(["e", "e"], { turnLimit: 2 });
  const before = fight.snapshot();
  assert.equal(before.over, false);
  assert.deepEqual(fight.step("p0"), { ok: false, reason: "turn-limit" });
  assert.deepEqual(fight.snapshot(), { ...before, over: true });
});

test("a card must be in the hand, and affordable", () => {
  assertRejected(fightAfter([]), "p5", "no-such-card");
  assertRejected(fightAfter([]), "p99", "no-such-card");
  assertRejected(fightAfter([], { energyMax: 1 }), "p1", "not-enough-energy");
});

test("anything but a plainly written command is unknown", () => {
  for (const command of ["p", "p-1", "p01", "p+1", "p1\n", "p\u0661", "p100", "E", "", 0, null, ["p0"]]) {
    assertRejected(fightAfter([]), command, "unknown-command");
  }
});
