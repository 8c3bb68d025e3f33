// Holds one answer against its golden case, as check/matcher.py does.

import { type Changes, FrameBuilder } from "./changes";
import { NO_CLASS, NO_TWIN, REFUSED } from "./confinement";
import { FAILED } from "./failures";
import type { Comparer, Difference } from "./rules";
import type { Answer } from "./runner";

export interface Recorded {
  digests: string;
  /** Each one's text, or its changes from the one before. Empty if they are not at hand. */
  frames: (string | Changes)[];
  /** The classes of the reference's error, nearest first, by step. */
  raised: Record<number, string[]>;
  /** The same for the properties that raised while a frame was taken, by step and name. */
  getters?: Record<number, Record<string, string[]>>;
  details?: Answer["details"];
}

export interface Objection {
  step: number;
  message: string;
  /** Empty if a side has no frame to show. */
  differences: Difference[];
}

/** Gives those of a step's differences that still count. */
export type Excuser = (step: number, differences: Difference[]) => Difference[];

/** The twin of errors_agree in check/failure.py. */
function errorsAgree(expected: string[], actual: string[], listed: Map<string, string>): boolean {
  if (actual[0] === FAILED) return true;
  const typo = actual[0] === "TypeError" || actual[0] === "ReferenceError";
  const required = expected.map((name) => listed.get(name)).find(Boolean);
  if (required) return required === actual[0] || (actual.includes(required) && !typo);
  return !typo || expected.includes("TypeError");
}

/** Whether the verdict hangs on ancestors of the reference's error that were not recorded. */
function needsAncestors(expected: string[], actual: string[], listed: Map<string, string>): boolean {
  if (expected.includes("Exception") || listed.has(expected[0] as string) || !listed.size) return false;
  const verdicts = ["Exception", "TypeError", ...listed.keys()].map((base) => errorsAgree([base], actual, listed));
  return new Set(verdicts).size > 1;
}

const shown = (value: unknown) => JSON.stringify(value)?.slice(0, 120) ?? "missing";

/** What is wrong at the first differing step, if there is one. */
export function judge(
  golden: Recorded,
  answer: Answer,
  comparer: Comparer,
  errors: Map<string, string>,
  excuse?: Excuser,
): Objection | undefined {
  const digests = answer.digests.split(" ");
  const raised = new Map(answer.raised?.map(([step, classes]) => [step, classes]));
  const builder = new FrameBuilder();
  for (const [step, digest] of golden.digests.split(" ").entries()) {
    const stored = golden.frames[step];
    const expected = stored && builder.next(stored);
    const objection = (message: string, differences: Difference[] = []) => ({ step, message, differences });
    if (answer.crash?.step === step) return objection(`${answer.crash.path?.join(".") ?? ""} ${answer.crash.message}`);
    // Only a known difference in the constructor lets a side end early, and nothing is left to compare then.
    if (step && raised.has(0)) break;
    const [wanted, thrown] = [golden.raised[step], raised.get(step)];
    if (thrown?.[0] === NO_TWIN) return objection("the port lacks the function that it calls");
    if (thrown?.[0] === NO_CLASS) return objection("the port doesn't export the class of an object that it needs");
    if (thrown?.[0] === REFUSED) return objection(`the port needs "${thrown[1]}" under the suite's \`allow\``);
    if (wanted?.[0] === NO_TWIN || wanted?.[0] === REFUSED) return objection("the reference did not run this call");
    for (const [at, name, classes] of answer.getters ?? []) {
      const recorded = at === step && golden.getters?.[step]?.[name];
      if (recorded && !errorsAgree(recorded, classes, errors)) {
        return objection(`in ${name}, the reference raised ${recorded[0]}, and the port ${classes[0]}`);
      }
    }
    if (wanted && thrown && needsAncestors(wanted, thrown, errors)) {
      return objection(
        `this can't be judged, since the golden file doesn't say what ${wanted[0]} descends from. ` +
          "List that class in `errors`, or run: crosshost record --regenerate",
      );
    }
    const clash = wanted && thrown ? !errorsAgree(wanted, thrown, errors) : Boolean(wanted || thrown);
    const inErrors =
      clash && `the reference raised ${wanted?.[0] ?? "nothing"}, and the port ${thrown?.[0] ?? "nothing"}`;
    let found: Difference[] =
      clash && wanted && thrown ? [{ steps: ["error"], expected: wanted[0], actual: thrown[0] }] : [];
    if (digest !== digests[step]) {
      const actual = answer.frames?.[step];
      if (!expected || !actual) return objection(inErrors || "the digest differs");
      found = found.concat(comparer.differences(JSON.parse(expected), JSON.parse(actual)));
    }
    for (const [at, steps, text] of answer.details ?? []) {
      const recorded = at === step && golden.details?.find((one) => one[0] === at && `${one[1]}` === `${steps}`);
      const difference = recorded && comparer.difference(JSON.parse(recorded[2]), JSON.parse(text), steps.map(String));
      if (difference && !clash) found.push(difference);
    }
    if (excuse) found = excuse(step, found);
    const [first] = found;
    if (first) {
      const inValues = `${first.steps.join(".")} is ${shown(first.actual)}, and should be ${shown(first.expected)}`;
      return objection(inErrors || inValues, found);
    }
  }
  return undefined;
}
