"""Passwords of several words that stand without quotation marks on a line of a YAML, INI or env file."""

from __future__ import annotations

import re
from functools import cache

from bastiontrace.config import regex
from bastiontrace.config.secret_patterns import secret_patterns
from bastiontrace.secrets.cells import name_of

_NAME = (
    r"(?:(?i:pass(?:word|wd|phrase)|[_.](?:pass|pwd?|secret|secret_key)|\b(?:pass|pwd|psk))|[a-z]Secret)"
    r"(?:_?[0-9]|_(?i:prod|dev|staging|old|new))?"
)
_IS = r"(?::\**[ \t]+|[ \t]*=[ \t]*|:(?: [|>]-?)?(?:\r?\n|\\+n) +)"
# An address, a path, an option or an expression has one of the characters that are left out.
_WORD = r"(?:[\w!@%^*+?][\w!@#$%^&*+?'-]*|&)"
_ANY_WORD = r"""[^\s"\\.,:;=/|<>(){}\[\]]+"""  # The `\w` of RE2 knows only ASCII.
SIGN = rf"""{_NAME}{_IS}{_ANY_WORD}(?: +{_ANY_WORD})+(?: *[\\"\r\n;]| +#)"""
# What may stand before a name: a search's prefix, a line's number, a bullet, and one word such as `export`.
_LINE = re.compile(
    r'(?m)((?:^|\\n|": ?"|(?<=\w);)(?:[\w./-]++:[0-9]++:)?(?>[ \t0-9→|+>#*-]|\\++t)*+(?:[A-Za-z]{1,12} )?'
    rf'([\w.-]{{0,60}}?{_NAME}){_IS})({_WORD}(?: +{_WORD}){{1,23}})(?= *+(?:$|\r|\\++[nr"]|[";]|(?<= )#))'
)
# A variable may be set for one command, and a parameter's description is short.
_NO_PASSWORD = re.compile(
    r"\S+ +(?:psql|pg_\w+|\w+db|mysql\w*|redis-cli|docker\S*|npm|npx|yarn|node|python3?|pytest|make|sudo|bash|sh)"
    r"(?: .*)?|(?i:\S+ +pass(?:word|phrase))"
)


def quoted(text: str) -> str:
    """The text with each such password as `name="value"`."""
    return _LINE.sub(_quoted, text) if _has_sign()(f"{text}\n") else text


@cache
def _has_sign() -> regex.Search:
    return regex.searcher(SIGN)


def _quoted(line: re.Match[str]) -> str:
    head, name, value = line.groups()
    is_variable = name.isupper() and head.endswith(f"{name}=")  # Nothing but its value follows one.
    is_prose = not is_variable and re.search(rf"(?<!\S){secret_patterns().prose}(?!\S)", value)
    if is_prose or _NO_PASSWORD.fullmatch(value):
        return line[0]
    # The rules may not know this name, or this way to join it to a value.
    return f'\n{name_of(name) or "password"}="{value}"'
