"""The name of a test's cassette."""

import hashlib
import os
import re
import zlib
from pathlib import Path

import pytest

# What pytest-recording and cassetter turn into "-" in the name of a test's file.
NOT_IN_FILE_NAMES = re.compile(r"""[<>?%*:|"'/\\]""")
# pytest-recording cuts a longer name, to leave room for ".yaml".
LONGEST_FILE_NAME = 250


def segment_of(title: str) -> str:
    """A folder's name has no "/", capitals or spaces, so a title with those gets a hash that keeps it apart.

    `reprise import` has a twin of this.
    """
    plain = re.sub(r"[\s/]+", "-", title.lower())
    return title if plain == title else f"{plain}-{zlib.crc32(title.encode(errors='replace')):08x}"


def old_title_of(title: str, classes: list[str]) -> str:
    """What is left of a test's title in the name of its old recorder's file, `TestCart.test_adds[a-b].yaml`."""
    start = "".join(f"{name}." for name in classes[-1:])
    name = start + NOT_IN_FILE_NAMES.sub("-", title)
    if len(name) > LONGEST_FILE_NAME:
        end = f"...{hashlib.md5(name.encode(errors='replace'), usedforsecurity=False).hexdigest()}"
        name = name[: LONGEST_FILE_NAME - len(end)] + end
    return name.removeprefix(start)


def names_of(item: pytest.Item) -> dict[str, object]:
    """The fields that name a test's take."""
    file = Path(os.path.relpath(item.path, item.config.rootpath))
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    folders = ["-" if part == ".." else part for part in file.with_suffix("").parts]
    names: dict[str, object] = {
        "cassette": "/".join([*folders, *classes, segment_of(item.name)]),
        "test": {"file": file.as_posix(), "title": "::".join([*classes, item.name])},
    }
    # An import knows only the old file's name, which lacks some characters and any outer class.
    imported = "/".join([*folders, *classes[-1:], segment_of(old_title_of(item.name, classes))])
    if imported != names["cassette"]:
        names["fallback"] = imported
    return names
