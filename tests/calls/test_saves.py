"""A save crosses sides with no glue: Python's loads in the port, and the port's holds the same data."""

from support.projects import Project

PYTHON = """
import json

class Bell:
    def __init__(self) -> None:
        self._listeners = []

class Farm:
    def __init__(self, grain: float) -> None:
        self.grain, self.days, self.bell = grain, 0, Bell()

    def grow(self) -> None:
        self.grain *= 1.1
        self.days += 1

def dumps(farm: Farm) -> str:
    return json.dumps({"name": "Zoë", "rate": 1.0, "barn": {"grain": farm.grain}, "days": farm.days}, indent=1)

def loads(text: str) -> Farm:
    data = json.loads(text)
    farm = Farm(data["barn"]["grain"])
    farm.days = data["days"]
    return farm
"""
PORT = """
export class Farm {
  days = 0;
  constructor(public grain: number) {}
  grow() { this.grain += this.grain / 10; this.days++; }
}
export const dumps = ({ grain, days }: Farm) => JSON.stringify({ days, barn: { grain }, rate: 1, name: "Zoë" });
export function loads(text: string) {
  const { barn, days } = JSON.parse(text);
  return Object.assign(new Farm(barn.grain), { days });
}
"""
PORTS = {
    "right": PORT,
    "rounds": PORT.replace("barn: { grain }", "barn: { grain: Math.round(grain) }"),
    "forgets": PORT.replace("rate: 1, ", ""),
    "restarts": PORT.replace("{ days });", "{ days: 0 });"),
}
SETTINGS = """
only = ["dumps", "loads"]
skip = ["Farm.bell"]
compare = { result = "json", "result.barn.grain" = { rel = 1e-9 }, state = { rel = 1e-9 } }
"""
COMMANDS = [
    {"call": "loads", "args": ['{"name": "Zo\\u00eb", "rate": 1.0, "barn": {"grain": 3.0}, "days": 4}'], "as": "farm"},
    *[{"on": "farm", "call": "grow"}] * 5,
    {"call": "dumps", "args": [{"#ref": "farm"}]},
]


def test_a_save_crosses_sides_and_a_wrong_one_is_found_by_its_path(tmp_path):
    project = Project(tmp_path)
    project.write("farm.py", PYTHON)
    for name, port in PORTS.items():
        project.write(f"{name}.ts", port)
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "farm"\nport = "{name}.ts"{SETTINGS}')
        project.write_cases(name, {"goes on": COMMANDS})
    project.record()
    for options in (("--explain", "0"), ("--golden-only",)):
        result = project.verify(*options)
        assert result.suite("right")["status"] == "agrees", result.text
        assert [result.finding(name)["paths"] for name in ("rounds", "forgets")] == [
            ["result.barn.grain"],
            ["result.rate"],
        ]
        assert "result.days" in result.findings("restarts")[0]["paths"]
