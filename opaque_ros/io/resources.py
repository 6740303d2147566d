"""Finds the games, rigs, protocols and policy tables that the package ships."""

from pathlib import Path

from opaque_ros.errors import MissingComponent, choose


def shipped_path(*parts: str) -> Path:
    """A path under config/ or policies/, in a checkout, a pip installation or a colcon one."""
    package = Path(__file__).absolute().parents[1]
    checkout = package.parent
    if (checkout / "resource" / "opaque_ros").exists():
        return checkout.joinpath(*parts)
    # pip installs no ament index, so the prefix is found from where the package lies.
    for prefix in package.parents:
        share = prefix / "share" / "opaque_ros"
        if (share / "config").is_dir():
            return share.joinpath(*parts)
    raise MissingComponent(
        f"share/opaque_ros is in no folder above {package}; install the package again"
    )


def find_config(name: str, kind: str, beside: Path = Path(), suffix: str = ".yaml") -> Path:
    """The file that `name` means: one shipped in config/<kind>s, or a path from `beside`."""
    if Path(name).suffix or len(Path(name).parts) > 1:
        return beside / Path(name).expanduser()
    files = {
        path.stem: path for path in sorted(shipped_path("config", f"{kind}s").glob(f"*{suffix}"))
    }
    return files[choose(name, files, kind)]
