// Taking a player's commands. Every press counts, except the second half of a double click on a control that the
// first half has changed: the player can't have meant a card or a choice that they have not seen yet.

/** Longer than the gap in a double click, and shorter than it takes to see a new control and press it. */
const UNSEEN_MILLISECONDS = 300;
/** Phones don't all count taps, so a second one this near is taken for a double tap. */
const DOUBLE_TAP_PIXELS = 30;

let byTouch = false;
/** The last click that counted, if it pressed a button, and that button as it was then. */
let lastPress: { click: MouseEvent; button: Element; markup: string } | undefined;

const buttonOf = (event: Event) => (event.target as Element).closest("button");

function hitsUnseenControl(event: MouseEvent): boolean {
  // A key's click has no count.
  if (!lastPress || event.detail === 0) return false;
  const { click, button, markup } = lastPress;
  if (buttonOf(event) === button && button.outerHTML === markup) return false;
  const distance = Math.hypot(event.clientX - click.clientX, event.clientY - click.clientY);
  const doubled = event.detail > 1 || (byTouch && distance < DOUBLE_TAP_PIXELS);
  return doubled && event.timeStamp - click.timeStamp < UNSEEN_MILLISECONDS;
}

function dropUnmeantClick(event: MouseEvent): void {
  if (hitsUnseenControl(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.type === "click") {
    const button = buttonOf(event);
    lastPress = event.detail > 0 && button ? { click: event, button, markup: button.outerHTML } : undefined;
  }
}

function pressShortcut(event: KeyboardEvent): void {
  // A browser presses the focused button, or sends the form, for each repeat of Enter.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement) return;
  // A shortcut presses its button, so that both take one path.
  document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
}

export function onCommand(give: (command: string) => void): void {
  document.addEventListener("pointerdown", ({ pointerType }) => {
    byTouch = pointerType === "touch";
  });
  // The second mousedown would move the focus, or select the text that has taken the button's place.
  for (const type of ["mousedown", "click"] as const) addEventListener(type, dropUnmeantClick, { capture: true });
  document.addEventListener("click", ({ target }) => {
    const command = (target as Element).closest<HTMLElement>("button[data-command]")?.dataset.command;
    if (command !== undefined) give(command);
  });
  document.addEventListener("keydown", pressShortcut);
}
