// Runs ahead of a suite's own page while cases go through its `step`: the runner, with the page for its port.

import { beginSurroundings, endSurroundings } from "../core/surroundings";
import { answerDialogs, mountDefined } from "./hooks";
import { runner } from "./page";

// The page may keep `Math.random` or `Date.now` as it loads, so the case's own must be in their place by then.
beginSurroundings();
endSurroundings();
answerDialogs();

const { load } = runner;
runner.load = () => mountDefined().then(load);
