"""Turn the text of an option into its value, or refuse it."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, TypeAlias

#: Samples chosen by their values in some columns, or all.
Where: TypeAlias = dict[str, list[str]] | None


class Source(NamedTuple):
    """A file of models, and their kind if the user named one."""

    kind: str | None
    path: Path


def existing(text: str) -> Path:
    """Read the path of an input. The shell leaves a tilde that follows an equals sign."""
    path = Path(text).expanduser()
    if not text or not path.exists():
        raise ArgumentTypeError(f"{text or 'an empty path'} does not exist")
    return path


def source(text: str) -> Source:
    """Read FILE or KIND=FILE."""
    kind, equals, path = text.partition("=")
    if not equals or Path(text).exists():
        return Source(None, existing(text))
    if kind in ("", "tumor") or "/" in kind:
        raise ArgumentTypeError(f"{text} does not exist, and {kind!r} cannot be a kind of model")
    return Source(kind, existing(path))


def at_least(least: int) -> Callable[[str], int]:
    """Make a reader of whole numbers."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise ArgumentTypeError(f"expected a whole number from {least} to {2**31 - 1}, not {text!r}")
        return int(text)

    return whole_number


def condition(text: str) -> tuple[str, str]:
    """Read COLUMN=VALUE."""
    column, _, value = text.partition("=")
    if not column or not value:
        raise ArgumentTypeError(f"expected COLUMN=VALUE, such as lineage=breast, not {text!r}")
    return column, value


def selection(conditions: Collection[tuple[str, str]]) -> Where:
    """Gather conditions by column."""
    return {name: [value for other, value in conditions if other == name] for name, _ in conditions} or None


def for_file(choices: Collection[str]) -> Callable[[str], tuple[Path, str]]:
    """Make a reader of FILE=VALUE. Either side may hold an equals sign."""

    def file_and_value(text: str) -> tuple[Path, str]:
        splits = [(Path(text[:i]).expanduser(), text[i + 1 :]) for i, sign in enumerate(text) if i and sign == "="]
        path, value = next((split for split in reversed(splits) if split[0].exists()), (None, ""))
        if path is None or not value:
            raise ArgumentTypeError(f"expected FILE=VALUE, where FILE is one of the inputs, not {text!r}")
        if choices and value not in choices:
            raise ArgumentTypeError(f"{value!r} is none of {', '.join(map(repr, choices))}")
        return path, value

    return file_and_value
