// Runs a game so that no progress is lost: not to a reload, to another tab, or to beginning again.
//
// A game is its list of moves. Every tab shows the one saved game, and reads the save before it writes.
// Beginning again sets the moves aside, and Undo plays them back.

import { onCommand } from "./input";
import { byId, el, say, withoutMotion } from "./page";
import { SaveSlot } from "./saves";

/** More games than a player would go back through, and few enough for the save to stay small. */
const EARLIER_GAMES = 20;

interface Game<Spec> {
  /** Starts and draws a new game, and returns the function that gives its snapshot. */
  mount(spec: Spec): () => unknown;
  /** Makes a move, draws it, tells the player, and returns the machine's result. */
  give(command: unknown): unknown;
  /** The command that a button's `data-command` stands for, if it is not that text. */
  read?(attribute: string): unknown;
  /** What the page calls one game. */
  noun: string;
}

/** Returns the function that makes a player's move, for controls that are not buttons. */
export function runGame<Spec>(name: string, published: Spec, game: Game<Spec>): (command: unknown) => void {
  let slot: SaveSlot | undefined = new SaveSlot(name);
  let spec = published;
  let snapshot: () => unknown;
  let moves: unknown[] = [];
  let earlier: unknown[][] = [];
  let openingState: string;
  let unsaved = false;
  const state = () => JSON.stringify(snapshot());

  const again = byId("again");
  const undo = el("button", { id: "undo", class: "button", "aria-keyshortcuts": "U" }, "Undo ", el("kbd", {}, "U"));
  // After a move, "Undo" would seem to mean that move.
  const goBack = el("button", { id: "earlier", class: "button" }, `Back to your earlier ${game.noun}`);
  again.before(undo);
  document.querySelector("main")?.append(goBack);

  function drawWaysBack(): void {
    undo.toggleAttribute("disabled", earlier.length === 0 || moves.length > 0);
    goBack.hidden = earlier.length === 0 || moves.length === 0;
  }

  function begin(): void {
    snapshot = game.mount(spec);
    openingState = state();
    moves = [];
  }

  /** Only the moves that are new are played, if the rest are on the board already. */
  function replay(wanted: unknown[]): void {
    if (moves.some((move, index) => move !== wanted[index])) begin();
    withoutMotion(() => {
      for (const move of wanted.slice(moves.length)) game.give(move);
    });
    moves = wanted;
  }

  function save(): void {
    if (slot) unsaved = !slot.write({ moves, state: state(), earlier }) && moves.length > 0;
    drawWaysBack();
  }

  /** Takes up a save that this tab has not seen, and returns whether there was one. */
  function catchUp(message = `This ${game.noun} went on in another tab, and is now up to date here.`): boolean {
    const saved = slot?.readIfNew();
    if (!saved) return false;
    replay(saved.moves);
    earlier = saved.earlier;
    drawWaysBack();
    if (moves.length === 0) return true;
    say(state() === saved.state ? message : "The rules have changed, so your moves were played again by the new ones.");
    return true;
  }

  function setAside(): void {
    if (moves.length > 0) earlier = [...earlier, moves].slice(-EARLIER_GAMES);
    moves = [];
  }

  function step(command: unknown): unknown {
    const before = state();
    const result = game.give(command);
    const after = state();
    if (after === before) return result;
    // A command such as the tutorial's reset begins again too.
    if (after === openingState) setAside();
    else moves.push(command);
    save();
    return result;
  }

  function move(command: unknown): void {
    // A tab that was asleep may show an old board, and the move was chosen for that one.
    if (!catchUp()) step(command);
  }

  function beginAgain(): void {
    catchUp();
    setAside();
    begin();
    save();
  }

  function resumeEarlier(): void {
    const wanted = catchUp() ? undefined : earlier.pop();
    if (!wanted) return;
    // At the far end, so that going back again and again comes to every game.
    if (moves.length > 0) earlier.unshift(moves);
    replay(wanted);
    save();
    say(`You are back in your earlier ${game.noun}.`);
    again.focus();
  }

  onCommand((attribute) => move(game.read ? game.read(attribute) : attribute));
  if (!again.dataset.command) again.addEventListener("click", beginAgain);
  for (const button of [undo, goBack]) button.addEventListener("click", resumeEarlier);
  for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, () => catchUp());
  addEventListener("beforeunload", (event) => {
    if (unsaved) event.preventDefault();
  });

  Object.assign(window, {
    /** crosshost calls this with each case's spec. A case is not the player's game, so it leaves the save alone. */
    crosshostMount(chosen: Spec) {
      [slot, spec, earlier, unsaved] = [undefined, chosen, [], false];
      begin();
      drawWaysBack();
      return { snapshot: () => snapshot(), step: (command: unknown) => withoutMotion(() => step(command)) };
    },
  });

  begin();
  drawWaysBack();
  catchUp("You are back where you left off.");
  return move;
}
