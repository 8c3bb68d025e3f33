"""npm packages: finding them in a project, and installing the pinned ones under locks/ into the cache."""

import json
import platform
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from crosshost.errors import UnavailableError
from crosshost.toolchain.install import INSTALL_SECONDS, install_once
from crosshost.toolchain.tool import Tool, executable, path_preferring, run

LOCKS = Path(__file__).with_name("locks")
NODE_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "i686": "ia32", "armv7l": "arm"}


def node_platform() -> str:
    """This machine as Node names it, such as "linux-x64"."""
    machine = platform.machine().lower()
    return f"{sys.platform}-{NODE_ARCHITECTURES.get(machine, machine)}"


def package_name(specifier: str) -> str:
    """The "@scope/name" of "@scope/name/file"."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def nearest_package(name: str, start: Path) -> Path | None:
    """The package that Node would load from `start`.

    Links are followed, since pnpm keeps a package's dependencies beside its real folder.
    """
    start = start.resolve()
    for folder in (start, *start.parents):
        package = folder / "node_modules" / name
        if (package / "package.json").is_file():
            return package.resolve()
    return None


def cached_tool(name: str, locate: Callable[[Path], Tool | None], get_node: Callable[[], Tool]) -> Tool:
    """Install a pinned package unless it is cached. `locate` finds the program from the package."""
    version = json.loads((LOCKS / name / "package.json").read_bytes())["dependencies"][name]
    hint = f"Check that npm can reach its registry, or run `npm install --save-dev {name}` in your project."

    def fill(folder: Path) -> None:
        for file in ("package.json", "package-lock.json"):
            shutil.copyfile(LOCKS / name / file, folder / file)
        _clean_install(folder, get_node(), failure=f"npm could not install {name} {version}", hint=hint)
        # The program is an optional dependency, so npm succeeds without it.
        if not locate(folder / "node_modules" / name):
            raise UnavailableError(f"npm installed no {name} that runs on {node_platform()}.", hint=hint)

    folder = install_once(f"{name}-{version}-{node_platform()}", fill, title=f"{name} {version} from npm")
    if tool := locate(folder / "node_modules" / name):
        return tool
    raise UnavailableError(f"The cached {name} is damaged.", hint=f"Delete {folder} and try again.")


def _clean_install(folder: Path, node: Tool, *, failure: str, hint: str) -> None:
    npm = executable(node.path.with_name("npm")) or executable("npm")
    if npm is None:
        raise UnavailableError(
            f"{failure}: there is no npm beside {node.path} or on PATH.", hint="Install npm and try again."
        )
    run(
        [npm, "ci", "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"],
        failure=failure,
        hint=hint,
        seconds=INSTALL_SECONDS,
        cwd=folder,
        env={"PATH": path_preferring(node), "npm_config_update_notifier": "false"},
    )
