"""The four pages, as a player meets them. Their states are checked by this repository's own suites."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from selenium.webdriver import ActionChains, Keys

from reference.story import Story
from support.manual import ROOT
from support.pages_kit import browser, devtools, eventually

PHONE_WIDTH = 320
PHONE_HEIGHT = 568
# For each page: keys that lead to a rejected command, and what the player is then told.
REJECTED = {
    "ashdeck": ("222", "Not enough energy"),
    "tutorial": ("sk", "can't be skipped"),
    "funnel": (Keys.TAB * 6 + "2.5" + Keys.ENTER, "whole number"),
    "story": ("112", "closed"),
}
# Keys that come first, a button, and its shortcut. Pressing it twice leads elsewhere than pressing it once.
MOVES = {
    "card": ("ashdeck", "", "#hand button", "1"),
    "turn": ("ashdeck", "", "#end-turn", "e"),
    "choice": ("story", "", "#choices button", "1"),
    "parcel": ("tutorial", "s", "#board [aria-current]", None),
    "batch": ("funnel", "", "#batches button", None),
}
# Moves that change their own button, so that a second click at once would land on something not yet seen.
CHANGING = ("card", "choice", "parcel")
# For each page, keys that make some progress.
PROGRESS = {"ashdeck": "1e1", "story": "111", "tutorial": "s", "funnel": Keys.TAB * 6 + "75" + Keys.ENTER}
# The numbers that are on two lines, or partly hidden. One that is wholly hidden is not among them.
BROKEN_NUMBERS = r"""
const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const text = texts.currentNode;
  for (const found of text.data.matchAll(/\d[\d,.]*( ?\/ ?\d+)?/g)) {
    const range = new Range();
    range.setStart(text, found.index);
    range.setEnd(text, found.index + found[0].length);
    const [box, ...moreLines] = range.getClientRects();
    if (!box) continue;
    let frame = text.parentElement;
    while (frame.parentElement && getComputedStyle(frame).overflow === "visible") frame = frame.parentElement;
    const { left, right, bottom } = frame.getBoundingClientRect();
    const cut = box.top < bottom - 1 && (box.left < left - 0.5 || box.right > right + 0.5);
    if (moreLines.length || cut) broken.push(found[0]);
  }
}
return broken;
"""
COVERED = """
const notice = document.getElementById("notice").getBoundingClientRect();
return [...document.querySelectorAll("button, input")].map((it) => it.getBoundingClientRect())
  .filter((it) => it.bottom > notice.top + 1 && it.top < notice.bottom - 1).length;
"""


class Player:
    def __init__(self, web, folder):
        self.web, self._folder = web, folder

    def visit(self, name, keys=""):
        """As for the first time."""
        self.run("if (location.protocol === 'file:') localStorage.clear()")
        self.web.get((self._folder / f"{name}.html").as_uri())
        return self.press(keys)

    def run(self, script, *arguments):
        return self.web.execute_script(script, *arguments)

    def press(self, keys):
        ActionChains(self.web).send_keys(keys).perform()
        return self

    def hold(self, key):
        code = {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13} if key == Keys.ENTER else {"key": key}
        for repeat in (False, True, True):
            devtools(self.web, "Input.dispatchKeyEvent", type="keyDown", autoRepeat=repeat, **code)
        devtools(self.web, "Input.dispatchKeyEvent", type="keyUp", key=code["key"])
        return self

    def find(self, selector):
        return self.web.find_element("css selector", selector)

    def text(self, selector="main"):
        return self.run("return document.querySelector(arguments[0]).innerText", selector)

    def board(self):
        """What the page shows of the game itself."""
        parts = self.run("return [...document.querySelectorAll('main > :not(header, button)')].map(it => it.innerText)")
        return "".join(parts).replace(self.text("#notice"), "").split()

    def sees(self, selector):
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))
        return box["height"] > 0 and box["top"] >= 0 and box["bottom"] <= self.run("return innerHeight")

    def resize(self, width=PHONE_WIDTH, height=PHONE_HEIGHT):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": True}
        devtools(self.web, "Emulation.setDeviceMetricsOverride", **screen)
        return self

    @contextmanager
    def second_tab(self):
        first, address = self.web.current_window_handle, self.web.current_url
        self.web.switch_to.new_window("tab")
        try:
            self.resize().web.get(address)
            yield
        finally:
            self.web.close()
            self.web.switch_to.window(first)

    def click(self, selector, counts=(1,), gap=0.0):
        """A click with each count, all at one point. Their time stamps are `gap` seconds apart."""
        x, y, now = self.run(
            "arguments[0].scrollIntoView({ block: 'nearest' }); const box = arguments[0].getBoundingClientRect();"
            "return [box.x + box.width / 2, box.y + box.height / 2, Date.now() / 1000]",
            self.find(selector),
        )
        for index, count in enumerate(counts):
            for way in ("mousePressed", "mouseReleased"):
                press = {
                    "type": way,
                    "x": x,
                    "y": y,
                    "button": "left",
                    "clickCount": count,
                    "timestamp": now + index * gap,
                }
                devtools(self.web, "Input.dispatchMouseEvent", **press)
        return self

    def simulate(self, typed):
        self.find("#players").clear()
        self.find("#players").send_keys(typed + Keys.ENTER)
        return self.text("#totals dd")


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    subprocess.run([sys.executable, "-m", "crosshost", "pack", "--out", folder], cwd=ROOT, check=True)
    with browser() as web:
        yield Player(web, folder).resize()


@pytest.mark.parametrize("name", REJECTED)
def test_a_page_fits_a_phone_and_a_rejection_is_in_sight_and_covers_no_control(player, name):
    keys, words = REJECTED[name]
    assert words in player.visit(name, keys).text("#notice")
    assert player.run("return document.documentElement.scrollWidth") == PHONE_WIDTH
    assert player.run("return notice.getBoundingClientRect().bottom <= innerHeight")
    assert player.run(COVERED) == 0


@pytest.mark.parametrize("move", MOVES)
def test_one_gesture_is_one_move(player, move):
    name, keys, button, shortcut = MOVES[move]
    once = player.visit(name, keys).click(button).text()
    assert player.click(button).text() != once
    if move in CHANGING:
        assert player.visit(name, keys).click(button, counts=(1, 2, 3), gap=0.1).text() == once
        assert player.run("return getSelection().toString()") == ""
    player.run("arguments[0].focus()", player.visit(name, keys).find(button))
    assert player.hold(Keys.ENTER).text() == once
    if shortcut:
        assert player.visit(name, keys).hold(shortcut).text() == once


@pytest.mark.parametrize("gap", [0.05, 0.35])
def test_every_press_of_a_run_counts(player, gap):
    assert player.visit("ashdeck").click("#end-turn", range(1, 7), gap).text("#turn") == "TURN 7 OF 20"
    assert player.visit("funnel").click('[data-command="100"]', range(1, 6), gap).text("#totals dd") == "500"
    player.visit("tutorial", "s").click("#board [aria-current]").click('[data-command="skip"]', (1, 2, 3), gap)
    assert "STEP 5 OF 5" in player.text("#coach")


def test_a_run_of_presses_counts_on_a_control_that_changes_once_there_was_time_to_see_it(player):
    assert "2 played" in player.visit("ashdeck").click("#hand > :nth-child(4)", (1, 2), 0.35).text("#piles")


def test_a_double_click_does_not_play_a_cards_twin(player):
    spec = json.loads((ROOT / "fixtures/ashdeck/spec.json").read_text())
    spec["cards"] = [spec["cards"][0] | {"cost": 0, "count": 9}]
    player.visit("ashdeck").run("crosshostMount(arguments[0])", spec)
    assert "1 played" in player.click("#hand button", (1, 2), gap=0.1).text("#piles")


def test_a_double_tap_on_a_choice_is_one_move_where_taps_are_not_counted(player):
    player.visit("story").run("""
        for (const clientX of [10, 14, 90]) {
          const button = document.querySelector("#choices button");
          button.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" }));
          button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1, clientX }));
        }""")
    assert player.find("#view").get_dom_attribute("data-node") == "d_tavern_1"


@pytest.mark.parametrize("name", PROGRESS)
def test_a_reload_keeps_the_game_and_beginning_again_can_be_undone(player, name):
    new = player.visit(name).board()
    played = player.press(PROGRESS[name]).board()
    for _ in range(2):
        player.web.refresh()
        assert player.board() == played != new
    assert "where you left off" in player.text("#notice")
    assert not player.find("#undo").is_displayed()
    player.click("#again", counts=(1, 2)).web.refresh()
    assert player.board() == new
    assert player.sees("#undo")
    player.click("#undo").web.refresh()
    assert player.board() == played


def test_every_game_that_was_set_aside_can_be_had_back_after_further_moves(player):
    first = player.visit("ashdeck", "1e1").board()
    second = player.press("ne").board()
    third = player.press("nee").board()
    assert player.press("u").board() == third
    assert [player.click("#earlier").board() for _ in range(3)] == [second, first, third]


@pytest.mark.parametrize("name", PROGRESS)
def test_an_older_tab_follows_the_game(player, name):
    player.visit(name)
    with player.second_tab():
        played = player.press(PROGRESS[name]).board()
    eventually(player.web, "notice.textContent.includes('another tab')")
    assert player.board() == played


@pytest.mark.parametrize(("keys", "then"), [("e", ""), ("n", "u")])
def test_a_tab_that_slept_through_a_game_does_not_write_over_it(player, keys, then):
    played = player.visit("ashdeck", "1e1e").board()
    save = player.run("return localStorage['saved-game:ashdeck']")
    # A tab is not told of its own writes, so this is a save that it has missed.
    player.visit("ashdeck").run("localStorage['saved-game:ashdeck'] = arguments[0]", save)
    player.press(keys + then).web.refresh()
    assert player.board() == played


def test_moves_that_now_lead_elsewhere_are_kept_and_the_player_is_told(player):
    player.visit("story", "11").run("""const key = "saved-game:story";
        localStorage[key] = localStorage[key].replace("c_pier_1a", "c_pier_1b");""")
    player.web.refresh()
    assert "rules have changed" in player.text("#notice")
    assert "The talk stops" in player.text("#passage")


def test_a_case_is_stepped_through_the_page_and_leaves_the_save_alone(player):
    spec = json.loads((ROOT / "fixtures/story/spec.json").read_text())
    played, story = player.visit("story", "11").board(), Story(spec)
    script = "const page = crosshostMount(arguments[0]); return [page.step('c_pier_1b'), page.snapshot()]"
    assert player.run(script, spec) == [story.step("c_pier_1b"), story.snapshot()]
    assert "Shilling" in player.text("#inventory")
    player.web.refresh()
    assert player.board() == played


def test_leaving_is_questioned_only_if_the_game_could_not_be_saved(player):
    questioned = "return !dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert not player.visit("story", "1").run(questioned)
    player.run("Storage.prototype.setItem = () => { throw new Error('full'); }")
    assert player.press("1").run(questioned)
    player.click("#again")


def test_a_closed_choice_says_what_it_needs(player):
    assert player.visit("story", "11").text("[data-closed] .need") == "Needs: Shilling \u00d7 2 (you have 0)"
    assert player.press("32").text("[data-closed] .need") == "Ruled out: You dried the glasses for Hui."
    assert player.press("3").text("[data-closed] .need") == "Needs: Hui's trust at 65 or more (now 40)"


def test_a_closed_choice_keeps_the_secret(player):
    spec = json.loads((ROOT / "fixtures/story/spec.json").read_text())
    script = """const spec = arguments[0];
        return Object.keys(spec.nodes).map((node) => {
          crosshostMount({ ...spec, initial: { ...spec.initial, node } });
          return choices.textContent;
        }).join()"""
    shown = player.visit("story").run(script, spec)
    assert [hint for hint in spec["hints"].values() if hint not in shown] == []
    assert [note for note in spec["flags"].values() if note in shown] == []


@pytest.mark.parametrize(("keys", "outcome"), [("e" * 12, "Defeat"), ("11111e" * 8, "Victory")])
def test_after_a_fight_the_main_button_is_new_fight(player, keys, outcome):
    assert "End turn" in player.visit("ashdeck").text(".primary")
    assert player.press(keys).text("#outcome") == outcome
    main = [button.text.split() for button in player.web.find_elements("css selector", ".primary")]
    assert main == [["New", "fight", "same", "deal"]]
    assert player.sees(".primary")


@pytest.mark.parametrize("screen", [(PHONE_WIDTH, PHONE_HEIGHT), (PHONE_HEIGHT, PHONE_WIDTH)])
def test_the_tutorials_instruction_is_in_view_with_what_it_points_to(player, screen):
    try:
        player.resize(*screen).visit("tutorial").click("#start")
        for _ in range(5):
            assert player.sees("#coach") and player.sees("[aria-current]")
            player.click("[aria-current]")
    finally:
        player.resize()


def test_a_number_is_shown_whole_or_not_at_all(player):
    specs = {name: json.loads((ROOT / f"fixtures/{name}/spec.json").read_text()) for name in PROGRESS}
    specs["story"]["initial"] |= {"aff": dict.fromkeys(specs["story"]["characters"], 100), "items": {"shilling": 502}}
    specs["story"]["initial"]["node"] = "e_silver"
    specs["ashdeck"]["params"] |= {"playerHp": 100, "enemyHp": 100}
    script = "const { step } = crosshostMount(arguments[0]); arguments[1].forEach(step)"
    batches = [[20000], [999999, 20000]]
    try:
        for name, commands in [("story", []), ("ashdeck", ["e"]), *(("funnel", batch) for batch in batches)]:
            player.visit(name).run(script, specs[name], commands)
            for width in (PHONE_WIDTH, 400, 641, 768, 1280):
                assert (name, width, player.resize(width).run(BROKEN_NUMBERS)) == (name, width, [])
                assert player.run("return document.documentElement.scrollWidth") == width
    finally:
        player.resize()


def test_the_keyboard_keeps_its_place_when_the_choices_change(player):
    player.visit("story", Keys.TAB * 2 + Keys.ENTER * 2)
    assert player.run("return document.activeElement.dataset.command") == "c_tavern_1a"


def test_an_ending_takes_the_focus_and_the_next_stop_begins_again(player):
    spec = json.loads((ROOT / "fixtures/story/spec.json").read_text())
    story, keys = Story(spec), ""
    while choices := spec["nodes"][story.snapshot()["node"]].get("choices"):
        keys += str(next(n for n, choice in enumerate(choices, 1) if story.step(choice["id"])["ok"]))
    player.visit("story", Keys.TAB * 2 + keys + Keys.ENTER)
    assert "the Lamp Keeper" in player.run("return document.activeElement.closest('#passage').textContent")
    player.press(Keys.TAB + Keys.ENTER)
    assert player.run("return document.activeElement.dataset.command") == "c_pier_1a"


def test_the_keyboard_goes_on_from_an_empty_hand(player):
    spec = json.loads((ROOT / "fixtures/ashdeck/spec.json").read_text())
    spec["params"]["handSize"] = 1
    player.visit("ashdeck").run("crosshostMount(arguments[0]); hand.firstChild.focus()", spec)
    assert player.press(Keys.ENTER).run("return document.activeElement.id") == "end-turn"


@pytest.mark.parametrize(
    ("keys", "told"),
    [("44e", "The golem attacks for 6, and you block it all."), ("4e", "You block 5. The golem hits you for 1.")],
)
def test_a_blocked_attack_is_told(player, keys, told):
    assert told in player.visit("ashdeck", keys).text("#notice")


def test_only_a_cottage_that_was_bought_is_built(player):
    def built():
        player.click("#board [aria-current]")
        return player.find('[data-command="trigger:place_done"] use').get_dom_attribute("href")

    player.visit("tutorial", "s").click("#board [aria-current]").press("kkk")
    assert "tent" in player.text("#coach")
    assert built() == "#art-tent"
    player.press("bb").click("#dock [aria-current]")
    assert built() == "#art-hut"


def test_a_typed_run_replaces_the_funnels_example_and_later_ones_are_said_to_add(player):
    assert "15,582" in player.visit("funnel").text("#totals")
    assert (player.simulate("1000000"), player.text("#send")) == ("20,000", "Simulate")
    assert (player.simulate("20000"), player.text("#send")) == ("20,000", "Add")
    assert "15,582" in player.text("#totals")
    assert player.simulate("5") == "20,005"
    assert "the chart has 20,005" in player.text("#notice")


def test_a_button_replaces_the_funnels_example_too(player):
    assert player.visit("funnel").click('[data-command="20000"]').text("#totals dd") == "20,000"
    assert player.text("#send") == "Add"


def test_a_count_is_read_as_people_write_it_or_refused(player):
    player.visit("funnel", "c")
    for typed in ("", "2.5", "20.00", "0.500", "1,000.000", "1e3", "-1"):
        assert (typed, player.simulate(typed)) == (typed, "0")
    assert [player.simulate(typed) for typed in ("2.000", "2,000", " 2 000")] == ["2,000", "4,000", "6,000"]


def test_the_funnels_losses_are_written_out(player):
    player.visit("funnel")
    abandoned, stuck = (player.find(f".bar .{it}").get_attribute("title").split()[-1] for it in ("abandoned", "stuck"))
    assert player.find("#stages .counts").text.endswith(f"{stuck} stuck\n{abandoned} abandoned")
