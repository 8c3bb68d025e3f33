// A finding's steps as tabs, above the frames of the one that is chosen.
import { button, grouped, make } from "./dom.js";
import { FrameTable } from "./frames.js";
import { readValues } from "./values.js";

const LEGEND = {
  fault: ["≠", "differs"],
  allowed: ["≈", "allowed by a compare rule or a known difference"],
  unequal: ["≠", "not equal, but not itself reported"],
  was: ["was", "changed since the step before"],
};

export class Timeline {
  #view = { open: new Map(), room: new Map(), focused: false };
  #index = 0;

  constructor(root, id) {
    this.data = JSON.parse(root.querySelector("script").textContent);
    const values = readValues(this.data.values);
    for (const column of this.data.columns) column.frames = column.frames.map((n) => values[n]);
    const { start, commands, labels } = this.data;
    this.root = root;
    this.last = commands.length - 1;

    this.tabs = commands.map((command, index) =>
      button(
        index === this.last ? "button.step.last" : "button.step",
        { role: "tab", id: `${id}-step-${start + index}`, "aria-controls": `${id}-frames`, title: command },
        () => this.go(index),
        make("b", {}, grouped(start + index)),
        " ",
        make("span", {}, labels[index]),
      ),
    );
    const earlier = start > 0 && make("span.earlier", {}, `${grouped(start)} earlier step${start > 1 ? "s" : ""}`);
    this.strip = make("div.strip", {}, earlier, make("div", { role: "tablist", "aria-label": "Steps" }, ...this.tabs));
    this.back = button("button", { "aria-label": "Previous step" }, () => this.go(this.#index - 1), "←");
    this.forward = button("button", { "aria-label": "Next step" }, () => this.go(this.#index + 1), "→");
    this.caption = make("p.caption", { "aria-live": "polite" });
    this.panel = make("div.scroll", { role: "tabpanel", id: `${id}-frames`, tabindex: 0 });
    this.legend = make("p.legend", {});

    const focused = make("input", { type: "checkbox" });
    focused.addEventListener("change", () => {
      this.#view.focused = focused.checked;
      this.#draw();
    });
    const controls = make(
      "div.controls",
      {},
      make("label", {}, focused, "Hide the unchanged"),
      this.back,
      this.forward,
    );
    // All that changes its height from step to step comes after the controls, so that they stay under the mouse.
    const bar = make("div.bar", {}, make("h4", {}, "Steps"), controls);
    root.replaceChildren(bar, this.strip, this.caption, this.panel, this.legend);
    this.go(this.last);
  }

  /** Whether the key was one that steps. */
  press(key) {
    const index = { ArrowLeft: this.#index - 1, ArrowRight: this.#index + 1, Home: 0, End: this.last }[key];
    if (index === undefined) return false;
    this.go(index);
    this.tabs[this.#index].focus({ preventScroll: true });
    if (this.strip.getBoundingClientRect().bottom > innerHeight) this.panel.scrollIntoView({ block: "nearest" });
    return true;
  }

  go(index) {
    this.#index = Math.max(0, Math.min(index, this.last));
    const tab = this.tabs[this.#index];
    for (const other of this.tabs) {
      other.setAttribute("aria-selected", other === tab);
      other.tabIndex = other === tab ? 0 : -1;
    }
    // Not `disabled`, which would drop the focus.
    this.back.setAttribute("aria-disabled", this.#index === 0);
    this.forward.setAttribute("aria-disabled", this.#index === this.last);
    this.panel.setAttribute("aria-labelledby", tab.id);
    const { start, commands } = this.data;
    const place = `Step ${grouped(start + this.#index)} of ${grouped(start + this.last)} `;
    const input = start + this.#index ? ["command ", make("code", {}, commands[this.#index])] : ["the new machine"];
    this.#keepingPlace(() => this.caption.replaceChildren(place, make("span.absent", {}, ...input)));
    this.#draw();
    const left = tab.offsetLeft - this.strip.scrollLeft;
    // A step that is in sight stays where it is, so that a second click finds it there.
    if (left < 0 || left + tab.offsetWidth > this.strip.clientWidth) {
      this.strip.scrollLeft = tab.offsetLeft - (this.strip.clientWidth - tab.offsetWidth) / 2;
    }
  }

  /** Near the page's end, a timeline that got shorter would make the page scroll. It keeps the height that stops that. */
  #keepingPlace(change) {
    const { scrollHeight, clientHeight } = document.documentElement;
    const roomBelow = scrollHeight - clientHeight - scrollY;
    this.root.style.minHeight = `${Math.max(this.root.offsetHeight - roomBelow, 0)}px`;
    change();
  }

  /** `focusKey` names the row whose button had the focus. */
  #draw(focusKey) {
    const table = new FrameTable(this.data, this.#index, this.#view, (key) => this.#draw(key));
    this.#keepingPlace(() => this.panel.replaceChildren(table.element));
    const entries = Object.entries(LEGEND).filter(([mark]) => table.marks.has(mark));
    this.legend.replaceChildren(
      ...entries.map(([mark, [sign, meaning]]) => make("span", {}, make(`i.${mark}`, {}, sign), ` ${meaning}`)),
      make("span.keys", {}, ...["←", "→", "Home", "End"].map((key) => make("kbd", {}, key)), " to step"),
    );
    const folds = [...this.panel.querySelectorAll(".fold")];
    folds.find((fold) => fold.dataset.key === focusKey)?.focus({ preventScroll: true });
  }
}
