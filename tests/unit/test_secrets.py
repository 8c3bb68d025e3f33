"""Which variables are secrets, and how their values are found and hidden."""

import json
import re
from base64 import b64encode
from types import ModuleType
from urllib.parse import quote

import pytest

from crosshost import secrets
from crosshost.errors import InputError
from crosshost.files import write_file
from crosshost.findings import Finding, PathValues
from crosshost.secrets import hidden, hidden_within, secrets_of, variables_in
from crosshost.worker.fuzzer.literals import constants_of

KEY = "madeup_Zq81xWv07LmNb52Rt"
ODD = "m\u00e4de\"up\\Pa55'w0rd/x"


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setenv("DB_PASSWORD", ODD)
    secrets._spellings.cache_clear()
    yield
    secrets._spellings.cache_clear()


@pytest.mark.parametrize(
    "name", ["API_KEY", "apiKey", "APIKEY", "GH_TOKEN_2", "PGPASSWORD", "DB_PASS", "MYSQL_PWD", "BASIC_AUTH", "APP_DSN"]
)
def test_a_secret_looking_name(name):
    assert secrets_of([(name, KEY)]) == {KEY: name}


@pytest.mark.parametrize(
    "name", ["PWD", "OLDPWD", "KEYBOARD", "MONKEY", "GIT_AUTHOR", "SSH_AUTH_SOCK", "KEY_FILE", "BYPASS", "TOKENIZER"]
)
def test_an_ordinary_name(name):
    assert not secrets_of([(name, KEY)])


@pytest.mark.parametrize("value", ["", "1", "true", "abc", "10000000", "postgres", "Password", __file__])
def test_a_value_that_ordinary_cases_hold(value):
    assert not secrets_of([("API_KEY", value)])


@pytest.mark.parametrize(
    "text",
    [
        f"postgres://app:{KEY}@db.invalid/shop",
        f"redis://:{KEY}@cache.invalid",
        f"https://{KEY}@git.invalid/x",
        f"https://api.invalid/v1?page=2&api_key={KEY}",
        f"Server=db;User Id=app;Password={KEY};",
    ],
)
def test_the_password_within_an_address(text):
    assert secrets_of([("ADDRESS", text)]) == {KEY: "ADDRESS"}


def test_a_dotenv_file_counts(tmp_path):
    (tmp_path / ".env").write_text("# keys\nexport A_TOKEN='first-Vk3'\nB_SECRET=second-Hy7 # why\nCOLOUR=third-Jm9\n")
    assert hidden("first-Vk3 second-Hy7 third-Jm9") == "<secret A_TOKEN> <secret B_SECRET> third-Jm9"


@pytest.mark.parametrize(
    "text",
    [
        f"Bearer {ODD}.",
        json.dumps({ODD: 1}),
        json.dumps(json.dumps([ODD]), ensure_ascii=False),
        repr(ODD),
        repr(ODD.encode()),
        f"x{ODD}".encode().hex(),
        quote(ODD, safe=""),
        *(b64encode(f"{user}:{ODD}".encode()).decode() for user in ("a", "ab", "abc")),
    ],
)
def test_each_spelling_is_found_and_hidden(text):
    assert variables_in(text) == {"DB_PASSWORD"}
    assert "<secret DB_PASSWORD>" in hidden(text)
    assert not variables_in(hidden(text), parts=True)


def test_a_value_that_was_cut_is_hidden():
    assert hidden(f"a {KEY[:7]}... b") == "a <secret SHOP_KEY>... b"
    assert hidden(f"...{KEY[-7:]}") == "...<secret SHOP_KEY>"
    assert hidden(f"({KEY[5:17]})") == "(<secret SHOP_KEY>)"
    assert hidden("madeup_other") == "madeup_other"


def test_only_the_larger_part_of_a_value_costs_a_case():
    assert variables_in(KEY[:-1], parts=True) == {"SHOP_KEY"}
    assert not variables_in(KEY[:12], parts=True)


def test_a_finding_is_hidden_at_any_depth():
    def finding(text):
        differences = (PathValues("result", f'"{text}"', None),)
        return Finding("s", text, (), "divergence", "", expected={text: [{"a": text}, 7]}, differences=differences)

    assert hidden_within(finding(KEY)) == finding("<secret SHOP_KEY>")


def test_a_file_with_a_secret_is_not_written(tmp_path):
    with pytest.raises(InputError, match="would hold the value of SHOP_KEY"):
        write_file(tmp_path / "page.html", f"<p>{KEY}</p>")
    assert not list(tmp_path.iterdir())


def test_a_pattern_made_of_a_run_time_value_is_no_constant(tmp_path):
    file = tmp_path / "patterns.py"
    file.write_text('import os, re\nDIGITS = "[0-9]+"\nA = re.compile("ref" + DIGITS)\n')
    module = ModuleType("patterns")
    vars(module).update(__file__=str(file), A=re.compile("ref[0-9]+"), B=re.compile(f"^{KEY}$"))
    assert constants_of([module]).patterns == ("ref[0-9]+",)
