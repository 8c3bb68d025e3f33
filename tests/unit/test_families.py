"""Which suites a pattern gives, and which of them each entry of its table is for."""

import pytest

from crosshost.errors import InputError
from crosshost.suite.config import load_project
from support.projects import Project

VALIDATE = "def validate(number): ...\n"
MODULES = {
    "ids/__init__.py": "raise SystemExit('never imported')",
    "ids/br/__init__.py": "from ids.br import cpf as vat",
    "ids/br/cpf.py": VALIDATE + "def format(number): ...\ndef check_online(number): ...",
    "ids/br/check_digits.py": VALIDATE,
    "ids/br/_private.py": VALIDATE,
    "ids/br/test_cpf.py": "def test_it(): ...",
    "ids/in_/tax_number.py": VALIDATE,
    "ids/in_/voter/__init__.py": "from .rules import validate",
    "ids/in_/voter/rules.py": VALIDATE,
    "ids/us/ssn.py": VALIDATE,
    "ids/us/ein.py": VALIDATE,
}
PORTS = ["br/cpf", "br/checkDigits", "in/tax-number", "in/voter/index", "us/ssn.spec", "us/ssn.d", "us/employer"]
PAIRED = ["n.br.check_digits", "n.br.cpf", "n.in_.tax_number", "n.in_.voter"]


@pytest.fixture
def load(tmp_path):
    def load(settings="", reference="ids.*.*", port='"src/*/*.ts"'):
        project = Project(tmp_path)
        for name, text in (MODULES | {f"src/{name}.ts": "" for name in PORTS}).items():
            project.write(name, text)
        project.configure(f'[tool.crosshost.suites.n]\nreference = "{reference}"\nport = {port}\n{settings}')
        return load_project(tmp_path / "pyproject.toml")

    return load


def names(suites):
    return [suite.name for suite in suites]


def test_modules_are_paired_whatever_the_spelling_of_their_files(load):
    project = load()
    assert {name: (suite.reference, suite.port.specifier) for name, suite in project.suites.items()} == {
        "n.br.check_digits": ("ids.br.check_digits", "src/br/checkDigits.ts"),
        "n.br.cpf": ("ids.br.cpf", "src/br/cpf.ts"),
        "n.in_.tax_number": ("ids.in_.tax_number", "src/in/tax-number.ts"),
        "n.in_.voter": ("ids.in_.voter", "src/in/voter/index.ts"),
    }
    assert project.unpaired == {"n": ("ids.us.ein", "ids.us.ssn")}
    assert {suite.family for suite in project.suites.values()} == {"n"}


def test_two_stars_match_any_depth_and_a_package_with_no_code_is_no_module(load):
    project = load(reference="ids.**", port='"src/**/*.ts"')
    assert list(project.suites) == PAIRED
    assert project.unpaired == {"n": ("ids.in_.voter.rules", "ids.us.ein", "ids.us.ssn")}


def test_an_installed_package_is_found(load, tmp_path):
    (tmp_path / "decoder.ts").touch()
    project = load(reference="json.*", port='"*.ts"')
    assert list(project.suites) == ["n.decoder"] and "json.encoder" in project.unpaired["n"]


def test_a_file_beside_the_pattern_serves_every_member(load):
    suite = load(port='["src/*/*.ts", "src/us/employer.ts"]').suites["n.br.cpf"]
    assert [port.specifier for port in (suite.port, *suite.port.further)] == ["src/br/cpf.ts", "src/us/employer.ts"]


@pytest.mark.parametrize("entry", ['ein = "employer"', '"us.ein" = "employer"', '"ids.us.ein" = "src/us/employer.ts"'])
def test_rename_pairs_an_exception(load, entry):
    project = load(f"rename = {{ {entry} }}")
    assert project.suites["n.us.ein"].port.specifier == "src/us/employer.ts"
    assert project.unpaired == {"n": ("ids.us.ssn",)}


def test_a_module_with_a_suite_of_its_own_is_left_to_it(load):
    project = load('[tool.crosshost.suites.ein]\nreference = "ids.us.ein"\nport = "src/us/employer.ts"')
    assert project.unpaired == {"n": ("ids.us.ssn",)}


def test_a_prefix_selects_members_and_their_unpaired_neighbours(load):
    project = load()
    assert names(project.select(["n"])) == PAIRED and names(project.select(["n.br", "n.br.cpf"])) == PAIRED[:2]
    assert project.unpaired_in(["n"]) == project.unpaired and not project.unpaired_in(["n.br"])
    for name, message in [("n.b", 'no suite "n.b"'), ("n.us", "ids.us.ein has no twin")]:
        with pytest.raises(InputError, match=message):
            project.select([name])
    with pytest.raises(InputError, match="stands for 2 suites"):
        project.select_one("n.br")


@pytest.mark.parametrize("entry", ["us", "ids.us", "n.us", "us.*", "ids.us.*"])
def test_skip_takes_a_subpackage(load, entry):
    project = load(f'skip = ["{entry}"]')
    assert list(project.suites) == PAIRED and not project.unpaired


def test_a_wildcard_for_functions_takes_no_module_that_has_a_twin(load):
    project = load('skip = ["check_*"]')
    assert list(project.suites) == PAIRED and project.suites["n.br.cpf"].members.skip == ("check_*",)


def test_a_wildcard_does_not_stand_for_the_name_of_the_package_or_the_suite(load):
    project = load('skip = ["id*", "n*"]')
    assert list(project.suites) == PAIRED and project.unpaired == {"n": ("ids.us.ein", "ids.us.ssn")}


def test_an_entry_may_name_a_function_of_one_module(load):
    settings = """
        skip = ["br.cpf.validate"]
        calls = { "br.cpf.validate" = { fails = "throw" }, validate = { fails = "null" } }
        known = [{ calls = ["br.cpf.format"], reason = "dots" }]
    """
    other, cpf, *_ = load(settings).suites.values()
    assert (cpf.members.skip, other.members.skip) == (("validate",), ())
    assert [suite.conventions.calls["validate"]["fails"] for suite in (cpf, other)] == ["throw", "null"]
    assert cpf.known[0].calls == ("format",) != other.known[0].calls


def test_only_leaves_out_the_modules_that_it_fits_nothing_of(load):
    project = load('only = ["format"]')
    assert list(project.suites) == ["n.br.cpf"] and not project.unpaired
    assert list(load('only = ["in_", "validate"]').suites) == PAIRED[2:]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"settings": 'skip = ["formatt"]'}, 'Did you mean "format"'),
        ({"settings": 'skip = ["ids.us.sn"]'}, 'Did you mean "ids.us.ssn"'),
        ({"settings": 'skip = ["number"]'}, "no module or function"),
        ({"settings": 'skip = ["us.ssn.format"]'}, "no module or function"),
        ({"settings": 'only = ["validate", "valid_*"]'}, '"valid_\\*", which is no'),
        ({"settings": 'calls.validat.fails = "null"'}, 'Did you mean "validate"'),
        ({"settings": 'rename = { "us.ein" = "employee" }'}, "which is no file"),
        ({"settings": 'skip = ["br", "in_"]'}, "is left out"),
        ({"reference": "idz.*.*"}, 'no module matches "idz'),
        ({"reference": "ids/*.py"}, "no pattern of modules"),
        ({"port": '"lib/*/*.ts"'}, "no file of a port matches"),
        ({"reference": "ids.us.*"}, "no module has a twin"),
    ],
)
def test_what_fits_nothing_is_an_error_at_its_line(load, given, message):
    with pytest.raises(InputError, match=message) as raised:
        load(**given)
    assert raised.value.file.name == "pyproject.toml" and raised.value.line > 3
