"""Finding a browser and the WebDriver server that drives it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from crosshost.errors import UnavailableError, did_you_mean
from crosshost.toolchain.install import INSTALL_SECONDS, announce, exclusively
from crosshost.toolchain.tool import executable, first_working, from_setting, identify, remembered, run

SELENIUM_MANAGER_SECONDS = 180
APPLICATION_FOLDERS = ("/Applications", "~/Applications")


@dataclass(frozen=True)
class Browser:
    binary: Path | None  # None leaves it to the driver to find the browser.
    driver: Path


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
    """From the settings, PATH, Debian's packages (only with `install`, as root), or Selenium Manager."""
    if name not in _FAMILIES:
        raise UnavailableError(f'"{name}" is not a browser.', hint=did_you_mean(name, list(_FAMILIES)))
    family = _FAMILIES[name]
    binary, driver = _already_here(family)
    if not (binary and driver) and install and os.geteuid() == 0 and executable("apt-get"):
        _install_from_debian(family)
        binary, driver = _already_here(family)
    if binary and driver:
        return Browser(binary, driver)

    by_hand = f"put {name} and {family.driver} on PATH, or set {family.browser_setting} and {family.driver_setting}"
    hint = f"Check the network, or {by_hand}." if install else f"Run `crosshost setup`, or {by_hand}."
    managed = _ask_selenium_manager(family, binary, hint)
    return Browser(binary or managed.binary, from_setting(family.driver_setting) or managed.driver)


def browser_version(browser: Browser) -> str:
    """The browser's version, or its driver's where only the driver knows which browser it will start."""
    program = browser.binary or browser.driver
    return identify(program, hint=f"Check that {program} starts, or install it again.").version


def _already_here(family: _Family) -> tuple[Path | None, Path | None]:
    chosen = from_setting(family.browser_setting)
    driver = from_setting(family.driver_setting) or executable(family.driver)
    if chosen:
        return chosen, driver
    applications = [
        Path(folder, application).expanduser() for folder in APPLICATION_FOLDERS for application in family.applications
    ]
    places: list[str | Path] = [*family.commands, *applications]
    binaries = [binary for place in places if (binary := executable(place))]
    if driver and family.debian_driver and len({binary.resolve() for binary in binaries}) > 1:
        return _served_by(driver, binaries), driver
    return next(iter(binaries), None), driver


def _served_by(driver: Path, binaries: list[Path]) -> Path:
    """Where both Chromium and Chrome are installed, the driver often fits only one."""
    if wanted := first_working([driver]):
        for binary in binaries:
            if (found := first_working([binary])) and found.major == wanted.major:
                return binary
    return binaries[0]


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
    # A driver on PATH need not fit the browser that is about to be downloaded.
    command += ["--browser-path", binary] if binary else ["--skip-driver-in-path"]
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
