"""The shapes of the commands that crosshost reads itself: calls, assignments, constructions and waits.

{"call": name, "args": [...], "kwargs": {...}}, {"set": name, "value": ...} and {"new": class, "args": [...]} may have
"as", which names the result. The first two may have "on", the name of their object. {"#wait": seconds} moves the clock.
"""

from crosshost.values.stored import Json

WAIT, REF, STUB, RAISE = "#wait", "#ref", "#stub", "#raise"
# Names the class of an argument where no hint does: {"#class": "Weekday", "day": 0}.
CLASS = "#class"
# Ten thousand years. Beyond that, the two sides have no date in common.
_LONGEST_WAIT = 3e11
_KEYS = {
    "call": {"call", "args", "kwargs", "on", "as"},
    "set": {"set", "value", "on"},
    "new": {"new", "args", "kwargs", "as"},
}


def action_of(command: Json) -> tuple[str, str] | None:
    """Which of "call", "set" and "new" the command is, and of what name. None if it is none, or is malformed."""
    if type(command) is dict and type(command.get("args", [])) is list and type(command.get("kwargs", {})) is dict:
        for action, keys in _KEYS.items():
            if type(command.get(action)) is str and command.keys() <= keys and (action != "set" or "value" in command):
                has_names = type(command.get("on", "")) is type(command.get("as", "")) is str
                return (action, command[action]) if has_names else None
    return None


def member_name(command: Json) -> str | None:
    """The function that a command calls, on whichever object. An assignment to `discount` calls `discount=`."""
    action, name = action_of(command) or ("new", "")
    return None if action == "new" else name + "=" * (action == "set")


def called_name(command: Json) -> str | None:
    """The same, if it is one of the suite's own functions, and not a named object's."""
    if is_plain_call(command):
        return command["call"]  # type: ignore[no-any-return]
    return None if type(command) is not dict or "on" in command else member_name(command)


def is_plain_call(command: Json) -> bool:
    """A quick test for the commonest shape. False leaves the question open."""
    is_pair = type(command) is dict and len(command) == 2
    return is_pair and type(command.get("call")) is str and type(command.get("args")) is list


def action_name(command: Json) -> str | None:
    """Tells apart what commands do: `total`, `discount=`, `.set_qty` on a named object, `Money`, or `#wait`."""
    if is_wait(command):
        return WAIT
    if (action := action_of(command)) is None:
        return None
    return "." * ("on" in command) + (member_name(command) or action[1])


def is_wait(command: object) -> bool:
    return type(command) is dict and WAIT in command


def wait_problem(command: Json) -> str:
    """What is wrong with a command that `is_wait`. Empty if nothing is."""
    seconds = command[WAIT]
    is_sound = len(command) == 1 and type(seconds) in (int, float) and 0 <= seconds <= _LONGEST_WAIT
    return "" if is_sound else 'is a "#wait" that holds something other than a number of seconds, 0 or more'


def marked(value: Json, mark: str) -> bool:
    """Whether it is an object with this one key, such as {"#ref": "price"}."""
    return type(value) is dict and len(value) == 1 and mark in value


def marks_in(value: Json, mark: str) -> list[Json]:
    """The contents of all such objects within the value."""
    if marked(value, mark):
        return [value[mark]]
    members = value.values() if type(value) is dict else value if type(value) is list else ()
    return [content for member in members for content in marks_in(member, mark)]
