"""Password fields in a browser's tree of a page, and what a later call types into one by its ref alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from bastiontrace.config import regex
from bastiontrace.config.secret_patterns import secret_patterns

_REF = re.compile(r"(?:\[ref=|\buid=|(?<!\S)@|\[(?=ref_)|^\W{0,40}\[)([a-z_]{0,4}[0-9]\w{0,12})")
_REF_KEY = re.compile(r"(?i)ref|[ub]?id|index|target|selector|element\w*")
_TEXT_KEYS = ("text", "value")
# As `fill('12', 'x')`, `type [12] [x]` or `fill @e5 "x"`.
_SPELT = re.compile(
    r"""\b(?:fill|type)[ (]['"\[@]*+(\w++)['"\]]?,? ?(?:'([^'\n]++)'|"([^"\n]++)"|\[([^\]\n]++)\]|([^\s;&|]++))"""
)
_LONGEST_LINE = 400


def sign() -> str:
    names = rf"(?i:pass(?:word|wort|code|phrase)|{secret_patterns().translations['password']}|\bpin\b)"
    return rf"""(?:textbox [\\"']+|<input )[^\n"'<>\\]*{names}|(?:type|placeholder|label)=[\\"']*{names}"""


@cache
def _is_password() -> regex.Search:
    return regex.searcher(sign())


def elements(text: str) -> Iterator[tuple[str, bool]]:
    """The ref of each element of a tree, and whether it is a password field."""
    for line in re.split(r"\n|\\n", text):
        if ref := _REF.search(line := line[:_LONGEST_LINE]):
            yield ref[1], bool(_is_password()(line))


def password_fields(text: str) -> list[str]:
    return [ref for ref, is_password in elements(text) if is_password] if _is_password()(text) else []


def typed_into(ref: str, call: str) -> list[str]:
    """`call` is the arguments, as JSON."""
    pending: list[Any] = []
    found: list[str] = []
    with suppress(msgspec.DecodeError, RecursionError):
        pending.append(msgspec.json.decode(call))
    for item in pending:
        if type(item) is dict:
            pending += item.values()
            if any(_REF_KEY.fullmatch(key) and str(value).lstrip("@") == ref for key, value in item.items()):
                found += [str(item[key]) for key in _TEXT_KEYS if item.get(key)]
        elif type(item) is list:
            pending += item
        elif type(item) is str:
            found += ["".join(typed) for into, *typed in _SPELT.findall(item) if into == ref]
    return found
