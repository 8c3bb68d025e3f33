"""Finding a browser and the WebDriver server that drives it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from crosshost.errors import UnavailableError, did_you_mean
from crosshost.toolchain.install import INSTALL_SECONDS, announce, exclusively
from crosshost.toolchain.tool import executable, first_working, from_setting, remembered, run

# Two threads that import different modules of selenium at once can deadlock.
IMPORTING_SELENIUM = Lock()

SELENIUM_MANAGER_SECONDS = 180
APPLICATION_FOLDERS = ("/Applications", "~/Applications")
SNAP_COMMANDS = "/snap/bin"


@dataclass(frozen=True)
class Browser:
    binary: Path | None  # None leaves it to the driver to find the browser.
    driver: Path

    @property
    def snap(self) -> str | None:
        """The name of the snap that the browser runs in, if any."""
        return _snap_of(self.binary or self.driver)


@dataclass(frozen=True)
class _Family:
    name: str
    driver: str
    commands: tuple[str, ...]
    applications: tuple[str, ...]
    selenium_name: str
    debian_browser: str
    # Set where a driver serves only its own version of the browser, and Debian builds the two together.
    debian_driver: str | None

    @property
    def browser_setting(self) -> str:
        return f"CROSSHOST_{self.name.upper()}"

    @property
    def driver_setting(self) -> str:
        return f"CROSSHOST_{self.driver.upper()}"


_FAMILIES = {
    "chromium": _Family(
        name="chromium",
        driver="chromedriver",
        commands=("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
        applications=(
            "Chromium.app/Contents/MacOS/Chromium",
            "Google Chrome.app/Contents/MacOS/Google Chrome",
        ),
        selenium_name="chrome",
        debian_browser="chromium",
        debian_driver="chromium-driver",
    ),
    "firefox": _Family(
        name="firefox",
        driver="geckodriver",
        commands=("firefox", "firefox-esr"),
        applications=("Firefox.app/Contents/MacOS/firefox",),
        selenium_name="firefox",
        debian_browser="firefox-esr",
        debian_driver=None,
    ),
}


@remembered
def find_browser(name: str, *, install: bool = False) -> Browser:
    """The first choice.

    From the settings, PATH, Debian's packages (only with `install`, as root), or Selenium Manager.
    """
    if name not in _FAMILIES:
        raise UnavailableError(f'"{name}" is not a browser.', hint=did_you_mean(name, list(_FAMILIES)))
    family = _FAMILIES[name]
    binary, driver = _already_here(family)
    if not (binary and driver) and install and os.geteuid() == 0 and executable("apt-get"):
        _install_from_debian(family)
        binary, driver = _already_here(family)
    if binary and driver:
        return _paired(binary, driver)

    by_hand = f"put {name} and {family.driver} on PATH, or set {family.browser_setting} and {family.driver_setting}"
    hint = f"Check the network, or {by_hand}." if install else f"Run `crosshost setup`, or {by_hand}."
    managed = _ask_selenium_manager(family, binary, hint)
    return Browser(binary or managed.binary, from_setting(family.driver_setting) or managed.driver)


def browsers_to_try(name: str, *, install: bool = False) -> Iterator[Browser]:
    """Only starting a browser shows that it works, so here is every choice, the best first.

    The later ones are looked for only when asked for, and those that may need a download come last.
    """
    first = find_browser(name, install=True) if install else find_browser(name)
    yield first
    family = _FAMILIES[name]
    tried, unserved = {first}, []
    for binary in _binaries(family):
        driver = _driver_for(family, binary)
        if not driver or not _fits(family, binary, driver):
            unserved.append(binary)
        elif (browser := _paired(binary, driver)) not in tried:
            tried.add(browser)
            yield browser
    for binary in [] if from_setting(family.driver_setting) else unserved:
        try:
            browser = Browser(binary, _managed_driver(family, binary))
        except UnavailableError as error:
            announce(error.message)
            continue
        if browser not in tried:
            yield browser


def _already_here(family: _Family) -> tuple[Path | None, Path | None]:
    pairs = [(binary, _driver_for(family, binary)) for binary in _binaries(family)]
    if not pairs:
        return None, _driver_for(family, None)
    if len(pairs) == 1:
        return pairs[0]
    # Where both Chromium and Chrome are installed, the driver often fits only one.
    return next(((binary, driver) for binary, driver in pairs if driver and _fits(family, binary, driver)), pairs[0])


def _binaries(family: _Family) -> list[Path]:
    if chosen := from_setting(family.browser_setting):
        return [chosen]
    applications = [
        Path(folder, application).expanduser() for folder in APPLICATION_FOLDERS for application in family.applications
    ]
    commands = [Path(folder, command) for command in family.commands for folder in os.get_exec_path()]
    distinct: dict[Path, Path] = {}
    for binary in filter(None, map(executable, [*commands, *applications])):
        distinct.setdefault(binary.resolve(), binary)
    return list(distinct.values())


def _driver_for(family: _Family, binary: Path | None) -> Path | None:
    snap = _snap_of(binary) if binary else None
    inside_the_snap = executable(Path(SNAP_COMMANDS, f"{snap}.{family.driver}")) if snap else None
    return from_setting(family.driver_setting) or inside_the_snap or executable(family.driver)


def _fits(family: _Family, binary: Path, driver: Path) -> bool:
    """False where the driver is known not to serve this browser."""
    if snap := _snap_of(driver):
        return snap == _snap_of(binary)
    if not family.debian_driver:
        return True
    browser, server = first_working([binary]), first_working([driver])
    return not (browser and server) or browser.major == server.major


def _paired(binary: Path, driver: Path) -> Browser:
    # From inside a snap, the command that starts the snap can't be run. The driver knows its own browser.
    snap = _snap_of(driver)
    return Browser(None if snap and snap == _snap_of(binary) else binary, driver)


def _snap_of(program: Path) -> str | None:
    """Follows Ubuntu's scripts and links, such as /usr/bin/firefox, to a command such as /snap/bin/firefox."""
    command = re.compile(rf"{re.escape(SNAP_COMMANDS)}/([a-z0-9-]+)")
    clues = [str(program)]
    with suppress(OSError):
        if program.is_symlink():
            # An alias, as in /snap/bin/geckodriver -> firefox.geckodriver.
            clues.insert(0, str(program.parent / program.readlink()))
        with program.open("rb") as file:
            if file.read(2) == b"#!":
                clues += re.findall(r"^\s*exec .*", file.read(20_000).decode(errors="replace"), re.MULTILINE)
    return next((found[1] for clue in clues if (found := command.search(clue))), None)


@remembered
def _managed_driver(family: _Family, binary: Path) -> Path:
    return _ask_selenium_manager(family, binary, hint="").driver


def _install_from_debian(family: _Family) -> None:
    """Failure is only told, since Selenium Manager may still succeed: Ubuntu lacks these packages."""
    with exclusively("apt"):
        binary, driver = _already_here(family)
        packages = [] if binary else [family.debian_browser]
        # Debian's driver would not fit a browser of the user's choosing.
        if family.debian_driver and not driver and not from_setting(family.browser_setting):
            packages.append(family.debian_driver)
        if not packages:
            return
        announce(f"installing {' and '.join(packages)} with apt-get")
        # One unreachable source fails the update, yet the install may work.
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *packages]):
            try:
                run(
                    ["apt-get", *arguments],
                    failure=f"apt-get {arguments[0]} failed",
                    hint="",
                    seconds=INSTALL_SECONDS,
                    env={"DEBIAN_FRONTEND": "noninteractive"},
                )
            except UnavailableError as error:
                announce(error.message)


def _ask_selenium_manager(family: _Family, binary: Path | None, hint: str) -> Browser:
    with IMPORTING_SELENIUM:
        from selenium.common import WebDriverException
        from selenium.webdriver.common.selenium_manager import SeleniumManager

    missing = family.driver if binary else family.name
    failure = f"{missing} was not found, and Selenium Manager could not get it"
    try:
        # Its public method has no time limit, so the program is run here.
        manager = SeleniumManager._get_binary()
    except WebDriverException as error:
        raise UnavailableError(f"{failure}: {error.msg}", hint=hint) from None
    command: list[str | Path] = [manager, "--browser", family.selenium_name, "--output", "json"]
    if binary:
        command += ["--browser-path", binary]
    # A driver on PATH has been found not to fit, or need not fit the browser that is about to be downloaded.
    if executable(family.driver):
        command.append("--skip-driver-in-path")
    announce(f"asking Selenium Manager for {missing}, which it downloads unless it has it cached")
    with exclusively(f"selenium-{family.name}"):
        output = run(
            command,
            failure=failure,
            hint=hint,
            seconds=SELENIUM_MANAGER_SECONDS,
            env={"SE_AVOID_STATS": "true"},
            explain=lambda output: _result(output).get("message", output),
        )
    result = _result(output)
    if driver := executable(result.get("driver_path", "")):
        return Browser(executable(result.get("browser_path", "")), driver)
    raise UnavailableError(f"{failure}: it named no driver.", hint=hint)


def _result(output: str) -> dict[str, str]:
    try:
        return {key: value for key, value in json.loads(output)["result"].items() if isinstance(value, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
