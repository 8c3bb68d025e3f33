// Runs the embedded golden cases on the embedded port, and shows the verdict.

import type { Binding } from "../core/calls";
import { clock } from "../core/clock";
import { messageOf } from "../core/machine";
import { Comparer, type Rule } from "../core/rules";
import { judge, type Recorded } from "../core/verdict";
import { type CheckRequest, serve } from "./check-service";
import { turns } from "./event-loop";
import { showVerdict } from "./panel";

interface GoldenCase extends Recorded {
  name: string;
  spec: number;
  commands: string;
}

interface Golden {
  suite: string;
  timeout: number;
  errors: [string, string][];
  rules: Rule[];
  hasKnown: boolean;
  binding?: Binding;
  specs: string[];
  cases: GoldenCase[];
}

type Ask = (request: CheckRequest) => Promise<string>;

const LOAD_SECONDS = 60;

const embedded = (name: string) => JSON.parse(document.getElementById(`crosshost-${name}`)?.textContent ?? "");
const counted = (number: number, noun: string) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
// These are read before the page's own scripts can change the document.
const golden: Golden = embedded("golden");
const port = embedded("port");
const workerCode: string = embedded("worker");
let worker: Worker | undefined;

function askWorker(request: CheckRequest): Promise<string> {
  return new Promise((resolve, reject) => {
    worker ??= new Worker(URL.createObjectURL(new Blob([workerCode], { type: "text/javascript" })));
    worker.onerror = (event) => reject(new Error(event.message || "the worker failed"));
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (event) => resolve(event.data);
    worker.postMessage(request, [port2]);
  });
}

function within(seconds: number, reply: Promise<string>): Promise<string> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it took more than ${seconds} s`)), 1000 * seconds);
    reply.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** A port that needs `window`, or a browser without workers, leaves only the page's own thread. */
async function loadPort(): Promise<Ask> {
  const failed = (error: unknown) => JSON.stringify({ error: String(error) });
  const load = async (ask: Ask) =>
    JSON.parse(await within(LOAD_SECONDS, ask({ op: "load", ...port }).catch(failed))).error;
  if (!(await load(askWorker))) return askWorker;
  // Timers and errors on this thread may be the page's own, so only promises get their turn between steps.
  const turn = turns();
  const pause = () => turn().then(() => undefined);
  const finish = async (work: PromiseLike<unknown>) => work;
  const wait = async (seconds: number) => {
    clock.elapsed += Math.round(1000 * seconds);
  };
  const askHere: Ask = (request) =>
    serve(request, { beginCase() {}, hasTimers: false, afterStep: pause, afterCase: pause, finish, wait });
  const error = await load(askHere);
  if (error) throw new Error(`the port can't be loaded: ${error}`);
  return askHere;
}

async function check(): Promise<void> {
  const { suite, cases } = golden;
  const [comparer, errors, ask] = [new Comparer(golden.rules), new Map(golden.errors), await loadPort()];
  const problems: string[] = [];
  let [done, steps, exercised] = [0, 0, false];
  for (const it of cases) {
    if (done++ % 20 === 0) showVerdict("running", `Checking ${suite}: case ${done} of ${cases.length}`);
    const request = { suite, spec: golden.specs[it.spec] as string, commands: it.commands, keep: it.frames.length };
    try {
      const answer = JSON.parse(await within(golden.timeout, ask({ op: "run", binding: golden.binding, ...request })));
      const problem = judge(it, answer, comparer, errors);
      if (problem) problems.push(`Case "${it.name}", step ${problem.step}: ${problem.message}`);
    } catch (error) {
      const left = done < cases.length ? `, with ${counted(cases.length - done, "case")} unchecked` : "";
      problems.unshift(`Case "${it.name}": ${messageOf(error)}. The check stopped there${left}.`);
      break;
    }
    const length = it.digests.split(" ").length - 1;
    steps += length;
    exercised ||= Object.keys(it.raised).length < Math.max(length, 1);
  }
  if (problems.length) {
    const known = golden.hasKnown ? ["This page does not excuse the suite's known differences."] : [];
    const share = `${done < cases.length ? "at least " : ""}${problems.length} of ${counted(cases.length, "case")}`;
    showVerdict("differ", `${suite} differs in ${share}`, [...known, ...problems]);
  } else if (!exercised) {
    throw new Error(cases.length ? "every step raised, so the agreement proves nothing" : "there is no case");
  } else showVerdict("agree", `${suite} agrees: ${counted(done, "case")}, ${counted(steps, "step")}`);
}

addEventListener("load", () => {
  showVerdict("running", `Checking ${golden.suite}`);
  check()
    .catch((error) => showVerdict("incomplete", `${golden.suite} was not checked`, [messageOf(error)]))
    .finally(() => worker?.terminate());
});
