// What an exported test knows of its suite. commands/export.py writes it.

import type { Need } from "../core/confinement";
import type { Rule } from "../core/rules";

export interface Known {
  reason: string;
  cases: string[];
  calls: string[];
  paths: Rule["parts"][];
  /** Its `cause` and its `when` can be tested only by running the reference. */
  needsPython: boolean;
  /** Whether it applies to no other host, so that it is gone if no case shows it here. */
  watched: boolean;
}

export interface Settings {
  suite: string;
  /** The folder of the golden file, from the test's. */
  fixtures: string;
  /** The name of the port's export. */
  name: string;
  /** The name of the reference's function, if it is a lone one. */
  callee: string;
  /** JSON, in stored form. */
  spec: string;
  zone: string;
  /** Instants, and what getTimezoneOffset() gives for them in that zone. */
  offsets: [number, number][];
  seconds: number;
  allow: Need[];
  /** JSON, by the name that it stands for. */
  define: [string, string][];
  errors: [string, string][];
  /** The ancestors of Python's own errors, which an old golden file lacks. */
  bases: Record<string, string[]>;
  rules: Rule[];
  known: Known[];
}
