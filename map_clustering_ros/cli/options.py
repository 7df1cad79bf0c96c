"""The options that several commands share."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.core.settings import Settings

ALL_SETTINGS = tuple(Settings.rules())
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def add_settings(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    group = parser.add_argument_group("settings")
    for name, rule in Settings.rules().items():
        if name not in names:
            continue
        form: dict[str, Any] = {"type": type(rule.default), "choices": rule.choices or None}
        text = f"{rule.description} Default: {rule.default}."
        if name == "weights":
            form = {"nargs": "+", "metavar": "WEIGHT"}
            text += " Give it after MAP."
        elif isinstance(rule.default, bool):
            form = {"action": argparse.BooleanOptionalAction}
        elif not rule.choices:
            form["metavar"] = "N"
        group.add_argument(f"--{name.replace('_', '-')}", help=text, **form)


def settings_of(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given, checked."""
    given = {k: v for k, v in vars(options).items() if k in ALL_SETTINGS and v is not None}
    if "weights" in given:
        given["weights"] = _weights(" ".join(given["weights"]))
    Settings().changed(**given)
    return given


def _weights(text: str) -> str | tuple[float, ...]:
    try:
        return text if text == "planning" else tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(f"weights must be five numbers or 'planning', not {text!r}") from None


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="write the clustered map to this file"
    )
    parser.add_argument("--plot", metavar="PICTURE", help="draw it to this file")


def check_target(path: str | None, extensions: Collection[str]) -> None:
    """Refuse a file that cannot be written, before the work and not after it."""
    if path is None:
        return
    target = Path(path).expanduser()
    if target.suffix.lower() not in extensions:
        raise InputError(f"{path}: the file name must end in {' or '.join(extensions)}")
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {target.parent}")
