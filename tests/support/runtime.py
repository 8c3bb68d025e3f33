"""Asks a part of js/core many questions in one run of Node."""

import json
import subprocess

from crosshost.toolchain.bundler import RUNTIME
from crosshost.toolchain.esbuild import find_esbuild
from crosshost.toolchain.node import find_node
from support.manual import ROOT

_MAIN = 'console.log(JSON.stringify(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(answer)));'


def run_with_runtime(program, questions):
    """The program imports from js/core, and defines the function `answer`."""
    bundle = [find_esbuild(ROOT).path, "--bundle", "--platform=node"]
    code = subprocess.check_output(bundle, input=program + _MAIN, cwd=RUNTIME / "core", encoding="utf-8")
    return json.loads(subprocess.check_output([find_node().path, "-e", code], input=json.dumps(questions).encode()))
