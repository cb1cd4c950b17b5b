"""What a shell makes of a word: its variables, arrays, braces and file descriptors filled in."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

# No word of a shell can hold it, so it parts the members of an array.
BETWEEN = "\0"
_VARIABLE = re.compile(r"\$\{(\w+)(?:\[[@*]\]|:?[-=]([^{}$]*+))?\}|\$(\w+|[@*])")
_BRACES = re.compile(r"(?<!\$)\{([^{},\s]*+(?:,[^{},\s]*+){1,20})\}")
_DESCRIPTOR = re.compile(
    r"""\bexec +(?:([3-9][0-9]?)|\{(\w+)\})(?:<>|(<)|>>?) *+([^\s;&|()<>]{1,200})|([<>])& *+"?(?:\$\{?)?(\w+)\}?"?"""
)
_MOST_MEMBERS, _LONGEST_VALUE = 50, 2000


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def words_of(node: Node, variables: Mapping[str, str]) -> list[str]:
    words = _joined(node, variables).split(BETWEEN)
    is_unquoted = node.type == "concatenation" and all(each.type != "raw_string" for each in node.children)
    return [each for word in words for each in unbraced(word)] if is_unquoted else words


def expanded(node: Node, variables: Mapping[str, str]) -> str:
    return " ".join(words_of(node, variables))


def unbraced(word: str) -> list[str]:
    """`a/{b,c}` is `a/b` and `a/c`."""
    if not (found := _BRACES.search(word)) or ":" in found[1]:
        return [word]
    return [word[: found.start()] + each + word[found.end() :] for each in found[1].split(",")]


def _joined(node: Node, variables: Mapping[str, str]) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join([_joined(each, variables) for each in node.children])
    if node.type == "array":
        return BETWEEN.join([word for each in node.named_children for word in words_of(each, variables)])
    text = text_of(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        text = text[1:-1].replace('\\"', '"')
    return filled(text, variables)


def filled(text: str, variables: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        # A default names the usual file or address. Any other hides a variable that may hold a secret.
        default = found[2] if found[2] and ("/" in found[2] or "." in found[2]) else found[0]
        return variables.get(found[1] or found[3], default)

    return _VARIABLE.sub(value, text) if "$" in text else text


def as_value(words: Sequence[str]) -> str:
    """What a variable holds. It is cut short, since a script may repeat it thousands of times."""
    return BETWEEN.join(words[:_MOST_MEMBERS])[:_LONGEST_VALUE]


def positional(words: Sequence[str]) -> dict[str, str]:
    """The variables of a script or function that is given these words, of which the first is its name."""
    numbered = {str(at): as_value([word]) for at, word in enumerate(words[:10])}
    return numbered | dict.fromkeys("@*" if words[1:] else "", as_value(words[1:]))


def without_descriptors(script: str) -> str:
    """The script with each descriptor that `exec` opened replaced by its file or socket."""
    opened: dict[str, str] = {}

    def plain(found: re.Match[str]) -> str:
        number, name, reading, path, direction, used = found.groups()
        if path:
            opened[number or name] = path
            return f"exec {reading or '>'}{path}"
        return direction + opened[used] if used in opened else found[0]

    return _DESCRIPTOR.sub(plain, script) if "exec " in script else script
