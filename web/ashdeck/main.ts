import published from "../../fixtures/ashdeck/spec.json";
import {
  Ashdeck,
  type AshdeckRejection,
  type AshdeckResult,
  type AshdeckSnapshot,
  type AshdeckSpec,
} from "../../ts-core/ashdeck";
import { runGame } from "../shared/game";
import { animate, art, byId, el, fill, reveal, say, titled } from "../shared/page";

const REJECTIONS: Record<AshdeckRejection, string> = {
  "fight-over": "The fight is over. New fight deals the same cards again.",
  "turn-limit": "You are out of turns: the ash has buried you.",
  "no-such-card": "There is no such card in your hand.",
  "not-enough-energy": "Not enough energy for that card.",
  "unknown-command": "Bare hands won't do it. Play a card.",
};

let spec: AshdeckSpec;
let fight: Ashdeck;
let history: unknown[];

/** Asks a replay of the fight, so that the page needs no rule of its own. */
function wouldAccept(command: string): boolean {
  const replay = new Ashdeck(spec);
  for (const earlier of history) replay.step(earlier);
  return replay.step(command).ok;
}

function cardButton(id: string, slot: number, played: number): HTMLElement {
  const { cost = 0, damage = 0, block = 0 } = spec.cards.find((card) => card.id === id) ?? {};
  const command = `p${slot}`;
  const drawing = document.getElementById(`art-${id}`) ? id : damage ? "strike" : "guard";
  const key = slot < 9 && slot + 1;
  return el(
    "button",
    {
      class: `card ${drawing}`,
      "data-command": command,
      "data-dim": !wouldAccept(command),
      "aria-keyshortcuts": key,
      // A card that slides into the place of its twin is a new control all the same.
      "data-played": played,
    },
    el("span", { class: "cost", "aria-label": `${cost} energy` }, cost),
    art(drawing),
    el("strong", {}, titled(id)),
    damage > 0 && el("span", {}, `Deal ${damage}`),
    block > 0 && el("span", {}, `Block ${block}`),
    key && el("kbd", { "aria-hidden": "true" }, key),
  );
}

function health(name: string, left: number, full: number): HTMLElement[] {
  return [
    el("p", {}, el("span", {}, name), el("b", {}, `${left} / ${full}`)),
    el("div", { class: "meter", style: `--share: ${left / full}` }),
  ];
}

function draw(): void {
  const { params } = spec;
  const state = fight.snapshot();
  byId("arena").dataset.outcome = state.over ? (state.won ? "won" : "lost") : "";
  fill("outcome", [state.over && (state.won ? "Victory" : "Defeat")]);
  fill("turn", [`Turn ${state.turn} of ${params.turnLimit}`]);
  fill("player", health("You", state.playerHp, params.playerHp));
  fill("enemy", health("Cinder Golem", state.enemyHp, params.enemyHp));
  fill("block", [state.block > 0 && `${state.block} block`]);
  fill("intent", [!state.over && `Attacks for ${params.enemyAttack}`]);
  fill("energy", [el("b", {}, `${state.energy}/${params.energyMax}`), el("span", {}, "energy")]);
  fill(
    "hand",
    state.hand.map((id, slot) => cardButton(id, slot, state.played)),
    byId("end-turn"),
  );
  fill("piles", [`${state.cardCount - state.hand.length - state.played} in deck · ${state.played} played`]);
  byId("again").classList.toggle("primary", state.over);
  byId("end-turn").classList.toggle("primary", !state.over);
}

function attackOn({ block }: AshdeckSnapshot, taken: number): string {
  const blocked = Math.min(block, spec.params.enemyAttack);
  if (taken > 0) return `${blocked > 0 ? `You block ${blocked}. ` : ""}The golem hits you for ${taken}.`;
  return blocked > 0 ? `The golem attacks for ${blocked}, and you block it all.` : "The golem does you no harm.";
}

function narrate(command: unknown, before: AshdeckSnapshot, after: AshdeckSnapshot): void {
  const [dealt, taken] = [before.enemyHp - after.enemyHp, before.playerHp - after.playerHp];
  const events = [
    dealt > 0 && `You deal ${dealt}.`,
    after.block > before.block && `You gain ${after.block - before.block} block.`,
    command === "e" && attackOn(before, taken),
    after.turn > before.turn && `Turn ${after.turn} begins.`,
    after.over && (after.won ? "The golem crumbles." : "You fall."),
  ];
  say(events.filter(Boolean).join(" "));
  if (dealt > 0) animate(byId("foe"), { translate: ["14px", "0"] }, 200);
  if (taken > 0) animate(byId("hero"), { translate: ["-14px", "0"] }, 200);
}

function give(command: unknown): AshdeckResult {
  const before = fight.snapshot();
  const result = fight.step(command);
  // Running out of turns ends the fight with a rejection.
  const ended = !before.over && fight.snapshot().over;
  if (result.ok || ended) {
    history.push(command);
    draw();
  }
  if (result.ok) narrate(command, before, fight.snapshot());
  else say(REJECTIONS[result.reason], { rejected: true });
  if (ended) reveal(byId("again"));
  return result;
}

function mount(chosen: AshdeckSpec): () => unknown {
  spec = chosen;
  fight = new Ashdeck(spec);
  history = [];
  draw();
  say("Play cards with your energy, then end the turn.");
  return () => fight.snapshot();
}

runGame<AshdeckSpec>("ashdeck", published, { mount, give, noun: "fight" });
