"""The word lists in vocabulary.yaml."""

from __future__ import annotations

from pathlib import Path

from bastiontrace import yamlfile

_LISTS = yamlfile.load(Path(__file__).with_name("vocabulary.yaml"))


def words(name: str) -> list[str]:
    """One list; for a list that is divided by kind of action, all of its words."""
    entry = _LISTS[name]
    return list(dict.fromkeys((entry if isinstance(entry, str) else " ".join(entry.values())).split()))


def actions(*names: str) -> dict[str, list[str]]:
    """The kinds of action that each word in these lists stands for."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        for kind, text in _LISTS[name].items():
            for word in text.split():
                kinds.setdefault(word, []).append(kind)
    return kinds


def ascii_boundaries(regex: str) -> str:
    """A Unicode word boundary would send any text that is not ASCII to a far slower matcher."""
    return "\\\\".join(part.replace("\\b", "(?-u:\\b)") for part in regex.split("\\\\"))


def pattern(name: str) -> str:
    return ascii_boundaries(_LISTS[name])
