"""A pydantic model against zod, valibot and arktype, through the command line."""

import json
import shutil
from pathlib import Path

import pytest

from support import manual
from support.projects import Project
from support.twins import with_packages

BY_PYTHON = "is accepted by Python and refused by the port."
BY_PORT = "is accepted by the port and refused by Python."
# For each library: a text of the right port, what replaces it, and the start and the verdict of the finding.
FAULTS = {
    "zod": [
        ("nullish()", "optional()", "`coupon: null`", BY_PYTHON),
        (".max(10)", ".max(9)", "`lines[0].count: 10`", BY_PYTHON),
        ("(isCity)", "((s) => isCity(s) && s.length <= 8)", '`address.city: "😀😀😀😀😀😀😀😀"`', BY_PYTHON),
        ("{5}$/", "{5}/", "`address.zipCode: ", BY_PORT),
        ("z.strictObject", "z.object", "The unknown key `address.unknownKey`", BY_PORT),
        (".max(90)", ".max(91)", "`payment.days: 91`", BY_PORT),
        ("default(30)", "default(14)", "An input without `payment.days`", "Python gives 30 there and the port 14."),
        ("order.end >", "order.end >=", "An input with `start: ", BY_PORT),
        ("{ offset: true }", "", "`placed: ", BY_PYTHON),
        (".max(120)", ".max(119)", "`guests: 120`", BY_PYTHON),
        (".min(1).max(3)", ".max(3)", "`lines: []`", BY_PORT),
        ("refine(isCardNumber)", "length(6)", "`payment.number: ", BY_PORT),
    ],
    "valibot": [
        ("whole(1, 90)", "whole(2, 90)", "`payment.days: 1`", BY_PYTHON),
        ('["slow", "fast"]', '["slow"]', '`speed: "fast"`', BY_PYTHON),
    ],
    "arktype": [
        ("<= 90", "< 90", "`payment.days: 90`", BY_PYTHON),
        ('"+": "delete",\n  price', "price", "The unknown key `lines[0].unknownKey`", "and the port 1."),
    ],
}


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    project = with_packages(Project(tmp_path_factory.mktemp("orders")))
    shutil.copytree(Path(__file__).with_name("orders"), project.root, dirs_exist_ok=True)
    for library, faults in FAULTS.items():
        port = (project.root / f"with-{library}.ts").read_text(encoding="utf-8")
        for old, new, _, _ in faults:
            assert old in port
            port = port.replace(old, new)
        project.write(f"with-wrong-{library}.ts", port)
        for name in (library, f"wrong-{library}"):
            project.configure(
                f'[tool.crosshost.suites.{name}]\nreference = "orders:Order"\nport = "with-{name}.ts:Order"'
            )
    project.record("zod")
    for name in [*list(FAULTS)[1:], *(f"wrong-{library}" for library in FAULTS)]:
        shutil.copytree(project.golden("zod").parent, project.golden(name).parent)
    return project


@pytest.fixture(scope="module")
def verified(orders):
    return orders.verify("--html", "report.html")


@pytest.mark.parametrize("library", FAULTS)
def test_a_right_port_agrees(verified, library):
    assert verified.suite(library)["cases"] > 500
    assert not verified.findings(library) and not verified.report["gaps"]


@pytest.mark.parametrize("library", FAULTS)
def test_each_fault_is_one_finding_that_names_its_field(verified, library):
    messages = [finding["message"] for finding in verified.findings(f"wrong-{library}")]
    assert len(messages) == len(FAULTS[library]), messages
    for _, _, start, verdict in FAULTS[library]:
        assert any(message.startswith(start) and verdict in message for message in messages), (start, messages)


def test_a_finding_points_at_the_field_in_both_files(orders, verified):
    def code(at):
        file, line = at.split(":")
        return (orders.root / file).read_text(encoding="utf-8").split("\n")[int(line) - 1].strip()

    lines = {
        finding["message"].split("`")[1].split(":")[0]: [code(blame[side]["at"]) for side in ("reference", "port")]
        for finding in verified.findings("wrong-zod")
        if (blame := finding["blame"])
    }
    assert lines["coupon"] == ["coupon: str | None = None", "coupon: z.string().optional(),"]
    assert lines["address.unknownKey"] == ["class Address(Strict):", "const Address = z.object({"]
    assert lines["address.zipCode"][0].startswith("zip_code: str")


def test_the_golden_file_alone_gives_the_same_verdicts(orders, verified):
    alone = orders.verify("--golden-only", "zod", "wrong-valibot")
    assert not alone.findings("zod") and not alone.report["gaps"]
    assert [one["message"] for one in alone.findings()] == [
        one["message"] for one in verified.findings("wrong-valibot")
    ]


def test_the_page(tmp_path):
    with_packages(Project.at(tmp_path))
    assert manual.follow("docs/schemas.md", tmp_path) == 5


VOUCHER = """
from datetime import date
from zlib import crc32

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Voucher(BaseModel):
    model_config = ConfigDict(strict=True, populate_by_name=True)

    code: str
    token: str | None = None
    last_day: date | None = Field(default=None, alias="lastDay")

    @field_validator("code")
    @classmethod
    def is_signed(cls, code):
        if crc32(code.encode()) != 0x352441C2:
            raise ValueError("it is not signed")
        return code

    @field_validator("token")
    @classmethod
    def is_known(cls, token):
        if token is not None and crc32(token.encode()) != 0x12345678:
            raise ValueError("it is not known")
        return token
"""
VOUCHER_TESTS = """
from datetime import date

import pytest

from voucher import Voucher


def test_built():
    Voucher(code="abc", last_day=date(2030, 1, 2))


def test_refused():
    with pytest.raises(ValueError):
        Voucher.model_validate({"code": "gratis"})
    with pytest.raises(ValueError):
        Voucher.model_validate({"code": object()})


def test_parsed():
    Voucher.model_validate_json('{"code": "abc"}')
"""
VOUCHER_PORT = """
import { z } from "zod";
export const Voucher = z.object({
  code: z.enum(["abc", "gratis"]),
  token: z.literal("never drawn").nullable().default(null),
  lastDay: z.iso.date().nullish(),
});
"""


def test_the_inputs_of_the_tests_become_cases_and_start_the_breaks(tmp_path):
    project = with_packages(Project(tmp_path)).add("voucher", VOUCHER, VOUCHER_PORT, export="Voucher")
    refused = project.run("record")
    assert refused.exit == 2 and "it kept refusing `code`" in refused.text and "--from-pytest" in refused.text

    project.write("test_voucher.py", VOUCHER_TESTS)
    assert "something that JSON can't hold" in project.record("--from-pytest", "test_voucher.py").text
    captured = json.loads((tmp_path / "fixtures/voucher/captured.json").read_text())
    inputs = [case["commands"][0][0] for case in captured]
    assert inputs == [{"code": "abc", "lastDay": "2030-01-02"}, {"code": "gratis"}, {"code": "abc"}]
    verified = project.verify()
    finding = verified.finding()
    assert "Voucher accepted no value of `token`" in verified.text
    assert (finding["case"], finding["message"]) == ("test_voucher.py::test_refused", f'`code: "gratis"` {BY_PORT}')

    project.write("voucher.ts", VOUCHER_PORT.replace(', "gratis"', "").replace("nullish", "optional"))
    assert project.report("fuzz", "--cases", 30, "--seed", 1).finding()["message"] == f"`lastDay: null` {BY_PYTHON}"

    project.write_cases("voucher", {"bare": [{"code": "abc"}]})
    assert "is no list of one JSON input" in project.run("record").text


COUNT = """
from pydantic import BaseModel, ConfigDict


class Count(BaseModel):
    model_config = ConfigDict(strict=True)

    total: int

    def doubled(self) -> int:
        return 2 * self.total
"""
COUNT_CLASS = """
export class Count {
  total: number;
  constructor({ total }: { total: number }) { this.total = total; }
  doubled() { return 2 * this.total; }
}
"""
COUNT_SCHEMA = 'import { z } from "zod";\nexport const Count = z.object({ total: z.int() });'


def test_the_port_decides_between_a_class_and_a_schema(tmp_path):
    project = with_packages(Project(tmp_path))
    project.add("count", COUNT, COUNT_CLASS, export="Count", settings="generate = { cases = 4, steps = 3 }")
    project.record()
    assert "doubled" in [one["name"] for one in project.verify().suite("count")["functions"]]

    project.write("count.ts", COUNT_SCHEMA)
    assert project.verify("--explain", 0).findings()[0]["kind"] == "stale"
    assert project.run("verify", "--golden-only").exit != 0
    project.record()
    assert project.verify().exit == 0

    recorded = project.golden("count").read_bytes()
    project.write("count.ts", "export const Count = ;")
    project.record()
    assert project.golden("count").read_bytes() == recorded
