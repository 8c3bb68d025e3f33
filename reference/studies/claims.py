"""The mapping's inputs: a designer's claims, and the probe that tests them."""

from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from crosshost import CrosshostError
from reference.studies.lab import Data, read_json

CLAIMS_FILE = Path(__file__).with_name("claims.json")
WIN_RATE = "winPermille"
METRICS = (WIN_RATE, "playerHp", "enemyHp", "turn", "played", "dealt")
CLAIM_KEYS = ("goal", "param", "step", "obs", "sign")


def _object(**properties: Data) -> Data:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(items: Data) -> Data:
    return {"type": "array", "items": items, "minItems": 1}


_TEXT, _NATURAL = {"type": "string"}, {"type": "integer", "minimum": 0}
_CLAIM = _object(goal=_TEXT, param=_TEXT, step=_NATURAL, obs={"enum": list(METRICS)}, sign={"enum": [-1, 1]})
_SCHEMA = _object(
    seeds=_list(_NATURAL), probePattern=_list(_TEXT), probeTurns=_NATURAL, enemyHp=_list(_NATURAL), claims=_list(_CLAIM)
)


def read_claims() -> Data:
    inputs = read_json(CLAIMS_FILE)
    if problem := best_match(Draft202012Validator(_SCHEMA).iter_errors(inputs)):
        raise CrosshostError(f"{problem.json_path}: {problem.message}", file=CLAIMS_FILE, hint="Correct it.")
    return inputs


def probe_commands(inputs: Data) -> list[str]:
    return list(inputs["probePattern"] * inputs["probeTurns"])
