"""Making hostile text safe to print."""

from __future__ import annotations


def printable(text: str) -> str:
    """The text on one line, with control, invisible and direction-changing characters spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
