// One step's frames as a table: a row for each path, and a column for each host.
import { button, grouped, make } from "./dom.js";
import { extent, leafText, preview, same } from "./values.js";

const FIRST_MEMBERS = 30;
const MORE_MEMBERS = 200;
// Beyond this many rows, only the way to a fault unfolds by itself.
const UNFOLDED_ROWS = 150;
const MARKS = { fault: ["≠", "differs"], allowed: ["≈", "differs within the rules"], unequal: ["≠", "not equal"] };

/**
 * A place is one path in every column: its `values` at this step, those `before`, and what is left of each fault's
 * path. `view` holds what the reader chose, which lasts from step to step.
 */
function member(place, label) {
  const faults = place.faults.filter((fault) => fault[0] === label).map((fault) => fault.slice(1));
  return {
    label,
    key: `${place.key}\n${label}`,
    depth: place.depth + 1,
    values: place.values.map((value) => value?.members?.get(label)),
    before: place.before.map((value) => value?.members?.get(label)),
    inSet: [...place.values, ...place.before].some((value) => value?.kind === "set"),
    faults,
    isFault: faults.some((fault) => fault.length === 0),
    inFault: place.isFault || place.inFault,
  };
}

export class FrameTable {
  #rows = [];
  marks = new Set();

  constructor(data, index, view, redraw) {
    Object.assign(this, { data, view, redraw });
    const last = index === data.commands.length - 1;
    const values = data.columns.map((column) => column.frames[index]);
    const before = data.columns.map((column) => column.frames[index - 1]);
    this.present = values.map(Boolean);
    this.comparable = values.map((value, n) => Boolean(value && before[n]));
    // Without its paths, nothing says that a difference at the last step was allowed.
    this.lenient = data.lenient && (!last || data.faults.length > 0);
    const root = { key: "", depth: -1, values, before, faults: last ? data.faults : [] };
    if (this.present.includes(true)) this.#addMembers(root);
    else this.#addNote(root, "This step has no frame. The one before it shows how things stood.");
    const headings = data.columns.map((column, n) => {
      const ended = last && column.blamed && data.ending;
      const note = !values[n] && make(ended ? "span.badge.bad" : "span.absent", {}, ended || "(no frame kept)");
      const pieces = column.name.split(/(?<=\/)/).flatMap((piece) => [piece, make("wbr", {})]);
      return make("th", { scope: "col" }, ...pieces, " ", note);
    });
    const head = make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "path"), ...headings));
    this.element = make("table.values.frames", {}, head, make("tbody", {}, ...this.#rows));
    this.element.style.setProperty("--columns", data.columns.length);
    // A column is wide enough for the longest word of a host's name.
    const words = data.columns.flatMap((column) => column.name.split(/(?<=[/ ])/));
    this.element.style.setProperty("--word", Math.max(...words.map((word) => word.length)));
  }

  #differs = ({ values }, n) => this.present[0] && this.present[n] && !same(values[0], values[n]);
  #changed = ({ values, before }, n) => this.comparable[n] && !same(values[n], before[n]);

  /** 0 leads to a fault, 1 differs, 2 has changed, and 3 is of no interest. */
  #rank(place) {
    if (place.faults.length) return 0;
    if (place.values.some((_, n) => this.#differs(place, n))) return 1;
    return place.values.some((_, n) => this.#changed(place, n)) ? 2 : 3;
  }

  #addMembers(place) {
    const holders = [...place.values, ...(place.depth < 0 ? [] : place.before)];
    const labels = new Set(holders.flatMap((value) => [...(value?.members?.keys() ?? [])]));
    const members = [...labels].map((label) => member(place, label));
    if (place.depth < 0) members.sort((one, other) => (one.label === "state") - (other.label === "state"));
    for (const it of members) it.rank = this.#rank(it);
    const wanted = members.filter((it) => !this.view.focused || it.rank < 3);
    const room = this.view.room.get(place.key) ?? FIRST_MEMBERS;
    const ranked = wanted.toSorted((one, other) => one.rank - other.rank);
    const shown = new Set(ranked.filter((it, n) => n < room || it.rank === 0));
    for (const it of wanted) if (shown.has(it)) this.#addRow(it);
    if (shown.size < wanted.length) {
      const more = () => {
        this.view.room.set(place.key, shown.size + MORE_MEMBERS);
        this.redraw(place.key);
      };
      const text = `Show more (${grouped(wanted.length - shown.size)} hidden)`;
      this.#addNote(place, button("button.more", {}, more, text));
    }
    const omitted = Math.max(...place.values.map((value) => (value?.members ? value.size - value.members.size : 0)));
    if (omitted) this.#addNote(place, `${grouped(omitted)} more left out of this page; crosshost trace --full has all`);
    if (place.depth < 0 && !wanted.length) this.#addNote(place, "Nothing differs or changed at this step.");
  }

  #addNote(place, content) {
    const cell = make("td.absent.indented", { colspan: place.values.length + 1 }, content);
    cell.style.setProperty("--depth", place.depth + 1);
    this.#rows.push(make("tr", {}, cell));
  }

  #unfolds(place) {
    if (place.faults.some((fault) => fault.length)) return true;
    if (this.#rows.length > UNFOLDED_ROWS) return false;
    // What a rule allows stays folded, lest it bury the fault.
    if (place.rank === 0 || (place.rank === 1 && (place.inFault || !this.lenient))) return true;
    const brief = place.values.every((value) => !value || preview(value, 60).length < 60);
    return place.key === "\nstate" || (!brief && (place.rank === 2 || place.depth === 0));
  }

  #addRow(place) {
    const folder = place.values.some((value) => value?.size);
    const open = folder && (this.view.open.get(place.key) ?? this.#unfolds(place));
    const toggle = () => {
      this.view.open.set(place.key, !open);
      this.redraw(place.key);
    };
    const label = place.inSet ? "member" : place.label;
    const name = folder
      ? button("button.fold", { "aria-expanded": open, "data-key": place.key }, toggle, label)
      : label;
    const heading = make("th.indented", { scope: "row" }, name);
    heading.style.setProperty("--depth", place.depth);
    this.#rows.push(make("tr", {}, heading, ...place.values.map((_, n) => this.#cell(place, n, open))));
    if (open) this.#addMembers(place);
  }

  #mark(place, n, open) {
    const { blamed } = this.data.columns[n];
    const differs = this.#differs(place, n);
    if (blamed && this.present[0] && n > 0) {
      if (place.isFault || (differs && !open && place.faults.length)) return "fault";
      // A list that is reported whole may hold items that a rule allows, or that only moved.
      if (differs && place.inFault) return this.lenient ? "unequal" : "fault";
    }
    if (!differs || open) return "";
    return this.lenient ? "allowed" : "unequal";
  }

  #cell(place, n, open) {
    if (!this.present[n]) return make("td.void", {});
    const value = place.values[n];
    const marks = place.values.map((_, column) => this.present[column] && this.#mark(place, column, open));
    const mark = marks[n];
    const rival = n === 0 ? marks.indexOf("fault") : mark === "fault" ? 0 : -1;
    const cell = make(`td.${n === 0 && rival > 0 ? "expected" : mark}`, {});
    if (mark) {
      const [sign, meaning] = MARKS[mark];
      cell.append(make("span.sign", { role: "img", "aria-label": meaning, title: meaning }, sign));
      this.marks.add(mark);
    }
    if (!value) cell.append(make("span.absent", {}, "missing"));
    else if (!value.members) cell.append(leafText(value, place.values[rival]));
    else cell.append(open ? make("span.absent", {}, extent(value)) : preview(value, 60));
    if (!open && this.#changed(place, n) && place.key.startsWith("\nstate")) {
      const earlier = place.before[n];
      cell.append(" ", make("span.was", {}, earlier ? `was ${preview(earlier, 24)}` : "new"));
      this.marks.add("was");
    }
    return cell;
  }
}
