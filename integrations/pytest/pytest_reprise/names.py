"""The name of a test's cassette."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pytest

# What pytest-recording and cassetter turn into "-" in the name of a test's file.
NOT_IN_FILE_NAMES = re.compile(r"""[<>?%*:|"'/\\]""")
SHARES_FILE_NAME = pytest.StashKey[bool]()


def segment_of(title: str) -> str:
    """A folder's name has no "/", capitals or spaces, so a title with those gets a hash that keeps it apart.

    `reprise import` has a twin of this.
    """
    plain = re.sub(r"[\s/]+", "-", title.lower())
    return title if plain == title else f"{plain}-{zlib.crc32(title.encode(errors='replace')):08x}"


def file_name_of(item: pytest.Item) -> str:
    return NOT_IN_FILE_NAMES.sub("-", item.name)


def note_shared_file_names(cases: Iterable[object]) -> None:
    """`cases` are those of one function. Two such as `[a<b]` and `[a>b]` must not fall back on one cassette."""
    items = [case for case in cases if isinstance(case, pytest.Item)]
    counts = Counter(map(file_name_of, items))
    for item in items:
        item.stash[SHARES_FILE_NAME] = counts[file_name_of(item)] > 1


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
    imported = "/".join([*folders, *classes[-1:], segment_of(file_name_of(item))])
    if imported != names["cassette"] and not item.stash.get(SHARES_FILE_NAME, False):
        names["fallback"] = imported
    return names
