"""Takes the options of pytest-cov and xdist out of a pytest command, whether or not those plugins are installed.

Under xdist the calls would be made in other processes. Coverage is slow, writes reports, and may fail the run.
"""

from argparse import ArgumentParser

_FLAGS = (
    *("--cov-append", "--cov-branch", "--cov-reset", "--no-cov", "--no-cov-on-fail"),
    *("-d", "--forked", "--looponfail", "--loadscope-reorder", "--no-loadscope-reorder"),
)
_WITH_VALUE = (
    *("--cov-config", "--cov-context", "--cov-fail-under", "--cov-precision", "--cov-report"),
    *("-n", "--numprocesses", "--maxprocesses", "--max-worker-restart", "--maxschedchunk", "--dist", "--tx"),
)


def without_coverage_and_workers(args: list[str]) -> list[str]:
    parser = ArgumentParser(prog="pytest", add_help=False, allow_abbrev=False)
    parser.add_argument(*_FLAGS, action="store_true")
    parser.add_argument(*_WITH_VALUE)
    parser.add_argument("--cov", nargs="?")
    return parser.parse_known_args(args)[1]
