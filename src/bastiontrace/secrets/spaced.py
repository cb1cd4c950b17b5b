"""Passwords of several words that stand without quotation marks on a line of a YAML, INI or env file."""

from __future__ import annotations

import re

from bastiontrace.config.secret_patterns import secret_patterns

_NAME = r"(?i:pass(?:word|wd|phrase)|[_.](?:pass|pwd?|secret|secret_key))"
_IS = r"(?::[ \t]+|[ \t]*=[ \t]*)"
# An address, a path, an option or an expression has one of the characters that are left out.
_WORD = r"[\w!@%^*+?][\w!@#$%^&*+?'-]*"
SIGN = rf"""{_NAME}{_IS}[^\s"\\]+ +[^\s"\\#;|=-]+(?: |\\|"|[\r\n]|-)"""
_LINE = re.compile(
    r'(?m)((?:^|\\n|": ?")(?:[\w./-]++:[0-9]++:)?(?>[ \t0-9→|+>#-]|\\++t)*+(?:export )?'
    rf'[\w.-]{{0,60}}?{_NAME}{_IS})({_WORD}(?: +{_WORD}){{1,23}})(?= *+(?:$|\r|\\++[nr"]|"|(?<= )[#;]))'
)
# A variable may be set for one command, and a parameter's description is short.
_NO_PASSWORD = re.compile(
    r"\S+ +(?:psql|pg_\w+|\w+db|mysql\w*|redis-cli|docker\S*|npm|npx|yarn|node|python3?|pytest|make|sudo|bash|sh)"
    r"(?: .*)?|(?i:\S+ +pass(?:word|phrase))"
)


def quoted(text: str) -> str:
    """The text with quotation marks around each such password."""
    return _LINE.sub(_quoted, text)


def _quoted(line: re.Match[str]) -> str:
    is_prose = re.search(rf"(?<!\S){secret_patterns().prose}(?!\S)", line[2])
    return line[0] if is_prose or _NO_PASSWORD.fullmatch(line[2]) else f'{line[1]}"{line[2]}"'
