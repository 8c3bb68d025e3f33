"""Validators of addresses agree on plain ones, so an address gets the spellings on which they part."""

from crosshost.worker.schemas.breaks import _of_format


def test_an_address_gets_slips_and_rare_spellings():
    tried = {change("ada@example.com", None) for change in _of_format({"type": "string", "format": "email"})}
    assert {"ada@example", "ada@example..com", "ada@example.local", "adaé@example.com", " ada@example.com "} <= tried
