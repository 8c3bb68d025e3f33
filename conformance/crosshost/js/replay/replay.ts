// The runtime of exported tests: a golden file's cases as tests, for any runner.

import { dirname, join, resolve as resolvePath } from "node:path";
import { fileURLToPath } from "node:url";
import type { Exports } from "../core/machine";
import { Comparer } from "../core/rules";
import type { Answer, Batch } from "../core/runner";
import { adopt, answer } from "../core/service";
import { loadInSurroundings } from "../core/surroundings";
import { judge } from "../core/verdict";
import { installGuards } from "../node/confinement";
import { installNodeSurroundings } from "../node/surroundings";
import { failure } from "./failure";
import { type Entry, type Golden, readGolden, recordedFrames } from "./golden-file";
import { requireSameCases, requireSameSpec, specText } from "./inputs";
import { Excuses } from "./known";
import { ExitStatus, withinLimit, withoutExit } from "./process-guard";
import type { Settings } from "./settings";
import { asACase, inSurroundings } from "./surroundings";
import { comparedAValue, emptyProofs, notRunByReference } from "./whole-suite";

export { resolve, resolveAsABundler } from "./imports";

type Test = [name: string, run: () => Promise<void>];

interface Outcome {
  error?: Error;
  excuses: Excuses;
}

/** The runner may have to compile the port first. */
const LOAD_SECONDS = 120;
/** A case that only waits fails by its own timer, which lets the other cases run. That timer gets this head start. */
const GRACE_SECONDS = 3;

/** Cases take turns even where tests don't, since each borrows the timers and the time zone. */
let queue: Promise<unknown> = Promise.resolve();

class Replay {
  readonly #settings: Settings;
  readonly #golden: Golden;
  readonly #load: () => Promise<Exports>;
  readonly #comparer: Comparer;
  readonly #spec: unknown;
  readonly #outcomes = new Map<Entry, Outcome>();
  #bundle: Promise<Exports> | undefined;

  constructor(settings: Settings, golden: Golden, load: () => Promise<Exports>) {
    [this.#settings, this.#golden, this.#load] = [settings, golden, load];
    [this.#comparer, this.#spec] = [new Comparer(settings.rules), JSON.parse(settings.spec)];
  }

  async check(entry: Entry): Promise<Outcome> {
    const outcome = queue.then(() => inSurroundings(this.#settings, () => withoutExit(() => this.#judge(entry))));
    queue = outcome.catch(() => {});
    this.#outcomes.set(entry, await outcome);
    return outcome;
  }

  async #run(entry: Entry, whole: boolean): Promise<Answer> {
    const { suite, name, seconds, allow } = this.#settings;
    this.#bundle ??= withinLimit(`Loading the port of ${suite}`, LOAD_SECONDS, () =>
      withoutExit(() => loadInSurroundings(this.#load)),
    );
    adopt(suite, { bundle: await this.#bundle, name, defers: true, isRewritten: false });
    const { spec, commands } = entry.port ?? entry;
    const batch: Batch = {
      specs: [specText(this.#spec, spec)],
      cases: [[0, commands]],
      tagged: true,
      binding: this.#golden.binding,
      allow,
    };
    const request = { op: "run", suite, batch, keep: whole ? commands.length + 1 : 0, careful: false } as const;
    const run = () => asACase(seconds, (deferred) => answer(request, 0, () => {}, deferred));
    return JSON.parse(await withinLimit(`Case "${entry.case}" of ${suite}`, seconds + GRACE_SECONDS, run));
  }

  async #judge(entry: Entry): Promise<Outcome> {
    const { rules, known, errors } = this.#settings;
    const bases = new Map(Object.entries({ ...this.#settings.bases, ...this.#golden.bases }));
    const withBases = (names: Record<string, string> = {}) =>
      Object.fromEntries(Object.entries(names).map(([key, name]) => [key, [name, ...(bases.get(name) ?? [])]]));
    const raised = withBases(entry.raised);
    const getters = Object.fromEntries(
      Object.entries(entry.getters ?? {}).map(([at, names]) => [at, withBases(names)]),
    );
    const excuses = new Excuses(this.#settings, entry, (this.#golden.binding?.kind ?? "machine") !== "machine");
    const notRun = notRunByReference(entry, this.#settings);
    if (notRun) return { error: new Error(notRun), excuses };
    const attempt = async (whole: boolean) => {
      const [given, frames] = [await this.#run(entry, whole), whole ? recordedFrames(entry) : []];
      const objection = judge(
        { digests: entry.digests, frames, raised, getters, details: entry.details },
        given,
        this.#comparer,
        new Map(errors),
        known.length ? excuses.review : undefined,
      );
      return objection && { given, objection, frames };
    };
    const lenient = rules.length > 0 || known.length > 0;
    const whole = lenient || entry.frames.length > 0;
    const first = await attempt(whole);
    if (!first) return { excuses };
    // Digests are enough for the verdict. A second run only fetches the values to show.
    const again = whole ? first : await attempt(true);
    const { given, objection, frames } = again ?? first;
    const advice = [];
    if (!again) advice.push("Run again, the case agreed: look for state that outlives a case.");
    else if (excuses.undecided) {
      advice.push(
        `This can't be judged without Python: a known difference may excuse it (${excuses.undecided.reason}). Run: crosshost verify`,
      );
    } else if (!frames.length && !given.crash) {
      const lack = lenient ? "This can't be judged by the suite's rules and known differences, since the" : "The";
      advice.push(
        `${lack} golden file has only this case's digests. For the values, run: crosshost trace ${this.#settings.suite} ${entry.case}`,
      );
    }
    return { error: failure(entry, given, objection, advice), excuses };
  }

  async requireProof(): Promise<void> {
    const { entries } = this.#golden;
    const [reason] = emptyProofs(this.#golden, this.#settings);
    if (reason) throw new Error(`The agreement proves too little: ${reason}. For what to do, run: crosshost verify`);
    if (!this.#settings.known.length) return;
    const outcomes: [Entry, Outcome][] = [];
    for (const entry of entries) outcomes.push([entry, this.#outcomes.get(entry) ?? (await this.check(entry))]);
    // Another failure may be what kept a case from getting as far as a known difference.
    if (outcomes.some(([, { error }]) => error)) return;
    if (!outcomes.some(([entry, { excuses }]) => comparedAValue(entry, excuses, this.#settings))) {
      throw new Error("Known differences excuse every value, so nothing was compared. Narrow them, or mend the port.");
    }
    const gone = this.#settings.known.find(
      (known) => known.watched && !outcomes.some(([, { excuses }]) => excuses.used.has(known)),
    );
    if (gone)
      throw new Error(
        `This known difference no longer occurs: ${gone.reason}\nRemove it from pyproject.toml, and run crosshost export.`,
      );
  }
}

/**
 * `url` is the test file's. `load` imports the port; it is called late, so that the port loads in its time zone.
 * `afterAll` is the runner's hook for the end of these tests.
 */
export function goldenTests(
  url: string,
  settings: Settings,
  load: () => Promise<Exports>,
  afterAll: (hook: () => void) => void,
): Test[] {
  const folder = resolvePath(dirname(fileURLToPath(url)), settings.fixtures);
  const golden = readGolden(join(folder, "golden.jsonl"));
  requireSameSpec(folder, JSON.parse(settings.spec));
  installGuards();
  installNodeSurroundings();
  const replay = new Replay(settings, golden, load);
  const passes = async (entry: Entry) => {
    const { error } = await replay.check(entry);
    if (error) throw error;
  };
  const tests: Test[] = [
    ...golden.entries.map((entry): Test => [entry.case, () => passes(entry)]),
    ["the golden file holds the written cases", async () => requireSameCases(folder, golden.written)],
    ["the suite as a whole", () => replay.requireProof()],
  ];
  const status = new ExitStatus(settings.suite);
  afterAll(status.finish);
  return tests.map(([name, run]) => [name, () => status.during(run)]);
}
