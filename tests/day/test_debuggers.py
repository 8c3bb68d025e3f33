"""`trace --inspect` with a real inspector client, and `trace --pdb` with typed commands."""

import base64
import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
import websocket

from support.projects import Project, counter_py, counter_ts

CART_PY = """
class Cart:
    def __init__(self) -> None:
        self.total = 0

    def add_item(self, price: int) -> None:
        self.total += price
"""
CART_TS = """
interface Unused { line: number }
export class Cart {
  total = 0;
  addItem = (price: number): void => {
    this.total += price === 5 ? 6 : price;
  };
}
"""
FEES_PY = """
from dataclasses import dataclass

@dataclass
class Order:
    price: int

    def __post_init__(self):
        pass

def with_fee(order: Order) -> int:
    return order.price + 1
"""
FEES_TS = """
type Order = { price: number };
export function withFee(order: Order): number {
  return order.price === 5 ? 0 : order.price + 1;
}
"""
# Node's own reader of source maps, as a check on ours.
ORIGIN = """
const [map, line, column] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(new (require("module").SourceMap)(map).findEntry(line, column)));
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"), 'hosts = ["node"]\ntimeout = 1')
    project.add(port=counter_ts("if (command === 5) command++"), cases={"c": [1, 5, 1]})
    calls = [{"call": "add_item", "args": [price]} for price in (1, 5, 1)]
    project.add("cart", CART_PY, CART_TS, cases={"c": calls}, export="Cart", settings='names = "camelCase"')
    project.write("fees.py", FEES_PY)
    project.write("fees.ts", FEES_TS)
    project.configure('[tool.crosshost.suites.fees]\nreference = "fees"\nport = "fees.ts"\nnames = "camelCase"')
    project.write_cases("fees", {"c": [{"call": "with_fee", "args": [{"price": price}]} for price in (1, 5, 1)]})
    project.add("marked", counter_py("if command == 5: breakpoint()"), cases={"c": [5]})
    project.record()
    return project


class Client:
    def __init__(self, url):
        self.socket, self.events, self.number = (
            websocket.create_connection(url, timeout=30, suppress_origin=True, http_no_proxy=["127.0.0.1"]),
            [],
            0,
        )

    def until(self, test):
        while not (found := [event for event in self.events if test(event)]):
            self.events.append(json.loads(self.socket.recv()))
        return found[0]

    def ask(self, method, **params):
        self.number += 1
        self.socket.send(json.dumps({"id": self.number, "method": method, "params": params}))
        return self.until(lambda event: event.get("id") == self.number)["result"]

    def close(self):
        self.socket.close()


@pytest.mark.parametrize(
    ("suite", "code", "expression", "value"),
    [
        ("counter", "if (command === 5)", "[command, this.total]", [5, 1]),
        ("cart", "this.total +=", "[price, this.total]", [5, 1]),
        ("fees", "return order.price", "order", {"price": 5}),
    ],
)
def test_the_port_stops_on_its_source_before_the_differing_step(shop, suite, code, expression, value):
    with shop.start("trace", suite, "c", "--inspect", env={"CROSSHOST_INSPECT_PORT": "0"}) as process:
        try:
            url = process.stderr.readline().split()[-1]
            sockets = [one for child in psutil.Process(process.pid).children() for one in child.net_connections()]
            assert [one.laddr.ip for one in sockets] == ["127.0.0.1"] and url.startswith("ws://127.0.0.1:")
            with closing(Client(url)) as client:
                client.ask("Debugger.enable")
                client.ask("Runtime.runIfWaitingForDebugger")
                frame = client.until(lambda event: event.get("method") == "Debugger.paused")["params"]["callFrames"][0]
                place = frame["location"]
                script = client.until(lambda event: event.get("params", {}).get("scriptId") == place["scriptId"])
                source_map = json.loads(base64.b64decode(script["params"]["sourceMapURL"].partition(",")[2]))
                asked = json.dumps([source_map, place["lineNumber"], place["columnNumber"]])
                origin = json.loads(subprocess.check_output(["node", "-e", ORIGIN], input=asked, text=True))
                file = (shop.root / f"{suite}.ts").resolve()
                assert origin["originalSource"] == file.as_uri() and file.read_text() in source_map["sourcesContent"]
                assert code in file.read_text().split("\n")[origin["originalLine"]]
                time.sleep(1.5 if suite == "counter" else 0)  # past the suite's timeout
                options = {"callFrameId": frame["callFrameId"], "expression": expression, "returnByValue": True}
                assert client.ask("Debugger.evaluateOnCallFrame", **options)["result"]["value"] == value
                client.socket.send(json.dumps({"id": 0, "method": "Debugger.resume"}))
                # The port runs to its end, and hangs up.
                with suppress(websocket.WebSocketConnectionClosedException):
                    while message := client.socket.recv():
                        assert "Debugger.paused" not in message
            assert process.wait(30) == 1
            assert "will stop in step 2" in process.stdout.read()
        finally:
            process.terminate()


def pdb(project, suite, typed):
    command = [sys.executable, "-m", "crosshost", "trace", suite, "c", "--pdb"]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONBREAKPOINT"}
    return subprocess.run(command, cwd=project.root, env=env, input=typed, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("suite", "place", "expression", "value"),
    [
        ("counter", "step()", "command, self.total", "(5, 1)"),
        ("cart", "add_item()", "price, self.total", "(5, 1)"),
        ("fees", "with_fee()", "order, __import__('threading').Event().wait(1.5) or None", "(Order(price=5), None)"),
    ],
)
def test_the_reference_stops_before_the_differing_step(shop, suite, place, expression, value):
    done = pdb(shop, suite, f"p {expression}\nquit\n")
    assert (done.returncode, done.stderr) == (1, "")
    assert f"{suite}.py(" in done.stdout and place in done.stdout and value in done.stdout


def test_a_breakpoint_stops_under_pdb_and_changes_no_verdict(shop):
    assert shop.verify("marked").suite("marked")["bothRaised"] == 0
    done = pdb(shop, "marked", "continue\np 'reached', command\ncontinue\n")
    assert done.returncode == 0 and "('reached', 5)" in done.stdout
