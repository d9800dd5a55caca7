"""The built-in rule packs."""

from pathlib import Path

import yaml

from curator.errors import RuleError, suggest_nearest_choice

BASE_PACK = "common"  # extended by the other packs; says nothing of their properties
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The wheel installs the checkout's `rules` directory as `curator/packs`.
PACK_DIRECTORY = (
    _PACKAGE_DIRECTORY / "packs"
    if (_PACKAGE_DIRECTORY / "packs").is_dir()
    else _PACKAGE_DIRECTORY.parent / "rules"
)


def list_packs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PACK_DIRECTORY.glob("*.yaml"))}


def read_pack_descriptions() -> dict[str, str]:
    return {
        name: yaml.safe_load(path.read_bytes())["description"]
        for name, path in list_packs().items()
    }


def get_pack_path(name: str) -> Path:
    if name not in list_packs():
        raise RuleError(
            f"`{name}` is neither a file nor a pack.", suggest_nearest_choice(name, list_packs())
        )
    return list_packs()[name]
