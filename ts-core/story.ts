/** A branching dialogue: choices open on affinities, flags and items, and change them in turn. */

export const MIN_AFFINITY = 0;
export const MAX_AFFINITY = 100;

/** A table by id. Entries are optional so that an imported JSON spec fits without a cast. */
type ById<T> = Readonly<Partial<Record<string, T>>>;

/** Every part that is present must hold. Bounds are inclusive. */
export interface Condition {
  atLeast?: ById<number>;
  atMost?: ById<number>;
  flags?: ById<boolean>;
  items?: ById<number>;
}

export interface Effects {
  add?: ById<number>;
  set?: readonly string[];
  give?: ById<number>;
  take?: ById<number>;
}

export interface Choice {
  id: string;
  text: string;
  when?: Condition;
  effects?: Effects;
  next: string;
}

/** Has either choices or the name of an ending. */
export interface StoryNode {
  scene: string;
  text: string;
  choices?: readonly Choice[];
  ending?: string;
}

export interface Situation {
  node: string;
  aff: Record<string, number>;
  flags: string[];
  items: Record<string, number>;
}

export interface StorySpec {
  title: string;
  initial: Situation;
  characters: Record<string, { name: string; role: string }>;
  flags: Record<string, string>;
  hints?: ById<string>;
  items: Record<string, string>;
  scenes: Record<string, string>;
  beats: Record<string, { scene: string; name: string }>;
  nodes: Record<string, StoryNode>;
}

export interface StorySnapshot extends Situation {
  path: string[];
  digest: number;
}

export type StoryResult = { ok: true; reason: "chosen" } | { ok: false; reason: "unknown-choice" | "condition-failed" };

/**
 * A part of a choice's condition that does not hold. `name` is a character's or an item's. `note` is what a set flag
 * says, or only a hint at a flag that is still to be found.
 */
export type Need =
  | { kind: "atLeast" | "atMost" | "items"; name: string; bound: number; current: number }
  | { kind: "flags"; note: string; wanted: boolean };

/** The current moment as a page shows it, with display names in place of ids. */
export interface StoryView {
  scene: { id: string; name: string };
  text: string;
  ending: string | null;
  choices: { id: string; text: string; open: boolean; needs: Need[] }[];
  characters: { id: string; name: string; role: string; affinity: number }[];
  inventory: { id: string; name: string; quantity: number }[];
  /** What the set flags say, in the order in which they were set. */
  notes: string[];
}

/** One playthrough. A command is the id of a choice at the current node. */
export class Story {
  readonly #spec: StorySpec;
  readonly #aff: Record<string, number>;
  readonly #flags: Set<string>;
  readonly #items: Record<string, number>;
  readonly #path: string[];
  #node: string;

  constructor(spec: StorySpec) {
    const { node, aff, flags, items } = spec.initial;
    this.#spec = spec;
    this.#aff = { ...aff };
    this.#flags = new Set(flags);
    this.#items = { ...items };
    this.#path = [node];
    this.#node = node;
  }

  step(command: unknown): StoryResult {
    const choice = this.#current.choices?.find(({ id }) => id === command);
    if (!choice) return { ok: false, reason: "unknown-choice" };
    if (!this.#holds(choice.when)) return { ok: false, reason: "condition-failed" };
    this.#apply(choice.effects);
    this.#node = choice.next;
    this.#path.push(choice.next);
    return { ok: true, reason: "chosen" };
  }

  snapshot(): StorySnapshot {
    return {
      node: this.#node,
      aff: { ...this.#aff },
      flags: sorted(this.#flags),
      items: { ...this.#items },
      path: [...this.#path],
      digest: fnv1a(this.digestText()),
    };
  }

  /** What the digest hashes: `node|affinities|set flags|held items|path`. */
  digestText(): string {
    const affinities = sorted(Object.keys(this.#aff)).map((id) => `${id}=${this.#aff[id]}`);
    const held = sorted(this.#held.map(([id]) => id));
    const fields = [[this.#node], affinities, sorted(this.#flags), held, this.#path];
    return fields.map((field) => field.join(",")).join("|");
  }

  view(): StoryView {
    const { scenes, characters, items, flags } = this.#spec;
    const { scene, text, ending = null, choices = [] } = this.#current;
    return {
      scene: { id: scene, name: lookUp(scenes, scene) },
      text,
      ending,
      choices: choices.map(({ id, text, when }) => ({ id, text, open: this.#holds(when), needs: this.#needs(when) })),
      characters: entries(this.#aff).map(([id, affinity]) => ({ id, ...lookUp(characters, id), affinity })),
      inventory: this.#held.map(([id, quantity]) => ({ id, name: lookUp(items, id), quantity })),
      notes: [...this.#flags].map((id) => lookUp(flags, id)),
    };
  }

  get #current(): StoryNode {
    return lookUp(this.#spec.nodes, this.#node);
  }

  get #held(): [id: string, quantity: number][] {
    return entries(this.#items).filter(([, quantity]) => quantity > 0);
  }

  #holds({ atLeast, atMost, flags, items }: Condition = {}): boolean {
    return (
      entries(atLeast).every(([id, least]) => lookUp(this.#aff, id) >= least) &&
      entries(atMost).every(([id, most]) => lookUp(this.#aff, id) <= most) &&
      entries(flags).every(([id, wanted]) => this.#flags.has(id) === wanted) &&
      entries(items).every(([id, needed]) => lookUp(this.#items, id) >= needed)
    );
  }

  #needs({ atLeast, atMost, flags, items }: Condition = {}): Need[] {
    const unmet = <T>(kind: keyof Condition, table?: ById<T>) =>
      entries(table).filter(([id, value]) => !this.#holds({ [kind]: { [id]: value } }));
    const trust = (kind: "atLeast" | "atMost", bounds?: ById<number>) =>
      unmet(kind, bounds).map(([id, bound]): Need => {
        return { kind, name: lookUp(this.#spec.characters, id).name, bound, current: lookUp(this.#aff, id) };
      });
    return [
      ...trust("atLeast", atLeast),
      ...trust("atMost", atMost),
      ...unmet("items", items).map(([id, bound]): Need => {
        return { kind: "items", name: lookUp(this.#spec.items, id), bound, current: lookUp(this.#items, id) };
      }),
      ...unmet("flags", flags).map(([id, wanted]): Need => {
        const hint = new Map(entries(this.#spec.hints)).get(id) ?? "Something that you have not found yet";
        return { kind: "flags", note: wanted ? hint : lookUp(this.#spec.flags, id), wanted };
      }),
    ];
  }

  #apply({ add, set = [], give, take }: Effects = {}): void {
    for (const [id, change] of entries(add)) {
      this.#aff[id] = Math.max(MIN_AFFINITY, Math.min(MAX_AFFINITY, lookUp(this.#aff, id) + change));
    }
    for (const id of set) this.#flags.add(id);
    for (const [id, quantity] of entries(give)) {
      this.#items[id] = lookUp(this.#items, id) + quantity;
    }
    for (const [id, quantity] of entries(take)) {
      this.#items[id] = Math.max(0, lookUp(this.#items, id) - quantity);
    }
  }
}

function entries<T>(table: ById<T> = {}): [string, T][] {
  return Object.entries(table) as [string, T][];
}

/** Own keys only: "constructor" is a legal id, and every object inherits one. */
function lookUp<T>(table: ById<T>, id: string): T {
  if (!Object.hasOwn(table, id)) throw new RangeError(`The story's spec does not define "${id}"`);
  return table[id] as T;
}

/** The schema keeps ids to ASCII, where the default order is Python's. `localeCompare` is not. */
function sorted(ids: Iterable<string>): string[] {
  return [...ids].sort();
}

const FNV_OFFSET_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
const utf8 = new TextEncoder();

function fnv1a(text: string): number {
  return utf8.encode(text).reduce((hash, byte) => Math.imul(hash ^ byte, FNV_PRIME), FNV_OFFSET_BASIS) >>> 0;
}
