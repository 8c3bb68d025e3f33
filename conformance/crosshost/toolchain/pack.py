"""The single HTML file that a browser host loads: the port and the runner, and nothing from the network."""

import html
import json

from crosshost.suite.model import Suite
from crosshost.toolchain.bundle import Bundler
from crosshost.values.stored import Json

OFFLINE_POLICY = (
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src data: blob: 'unsafe-inline' 'unsafe-eval'\">"
)


def data_script(name: str, value: Json) -> str:
    """JSON for a page to read. With no `<` in it, no text can end the element or open a comment."""
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def runner_page(suite: Suite, bundler: Bundler) -> str:
    assert suite.port
    port = {"suite": suite.name, "name": suite.port.export, "code": bundler.port(suite, "browser").code}
    return "\n".join(
        [
            "<!doctype html>",
            '<html lang="en">',
            '<meta charset="utf-8">',
            OFFLINE_POLICY,
            f"<title>{html.escape(suite.name)}</title>",
            data_script("crosshost-port", port),
            f"<script>{bundler.runtime('page').code}</script>",
            "</html>\n",
        ]
    )
