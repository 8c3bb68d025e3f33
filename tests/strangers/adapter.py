"""A program that ports the counter. A suite's name says how it misbehaves, at the command 13."""

import json
import os
import sys
import time
from pathlib import Path

BAD_COMMAND = 13


def say(line):
    print(line if isinstance(line, str) else json.dumps(line), flush=True)


def frames(request):
    total = request["spec"].get("start", 0)
    yield {"result": None, "state": {"total": total}}
    for command in request["commands"]:
        total += command
        yield {"result": total > 0, "state": {"total": total}}


def echoes(request):
    yield {"result": None, "state": None}
    for (value,) in request["commands"]:
        yield {"result": value, "state": None}


def misbehave(how, frame):
    """The lines to send in the frame's place."""
    match how:
        case "exits":
            print("giving up", file=sys.stderr, flush=True)
            os._exit(0)
        case "hangs":
            time.sleep(600)
    rejection = {key: value for key, value in frame.items() if key != "result"} | {"error": True}
    return {
        "junk": ["debug: here", frame],
        "too_few": [],
        "too_many": [frame, frame | {"step": frame["step"] + 1}],
        "wrong_case": [frame | {"id": frame["id"] - 1}],
        "wrong_step": [frame | {"step": 1}],
        "wrong_value": [frame | {"result": 1}],
        "rejects": [rejection | {"class": "Unlucky", "message": "thirteen"}],
        "rejects_otherwise": [rejection | {"class": "Other"}],
    }.get(how, [frame])


with Path("heard.jsonl").open("a", encoding="utf-8") as heard:
    for line in sys.stdin:
        heard.write(line)
        heard.flush()
        request = json.loads(line)
        if request["op"] == "hello":
            say({"protocol": 1, "version": "adapter 2"})
            continue
        suite, commands = request["suite"], [None, *request["commands"]]
        for step, frame in enumerate(echoes(request) if suite == "echo" else frames(request)):
            frame |= {"id": request["id"], "step": step}
            for reply in misbehave(suite, frame) if commands[step] == BAD_COMMAND else [frame]:
                say(reply)
