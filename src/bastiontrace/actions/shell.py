"""A shell script to its simple commands, with variables filled in."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_LEAVES = frozenset({"word", "raw_string", "number", "command_name", "comment", "heredoc_body", "string_content"})
_NO_WORDS = frozenset({"variable_assignment", "herestring_redirect", "file_redirect"})
_LONGEST_VALUE = 2000


class Command(Struct, gc=False):
    words: list[str]
    writes: list[str]  # files that its output is redirected to
    reads: list[str]  # and its input from
    script: str = ""  # its here-document, or the text that is echoed into it
    is_piped_to: bool = False


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def commands_of(script: str) -> list[Command]:
    """Every command, also inside subshells, substitutions and loops, in the order written."""
    variables = {"HOME": "~"}
    commands: list[Command] = []
    by_end: dict[int, Command] = {}
    redirected: list[Node] = []
    pending = [_parser().parse(script.encode(errors="replace")).root_node]
    while pending:
        node = pending.pop()
        kind, children = node.type, node.named_children
        if kind == "variable_assignment" and len(children) == 2:
            variables[_text(children[0])] = _expanded(children[1], variables)[:_LONGEST_VALUE]
        elif kind == "command":
            words = [_expanded(each, variables) for each in children if each.type not in _NO_WORDS]
            is_piped_to = (before := node.prev_sibling) is not None and before.type == "|"
            echoed = commands[-1].words if is_piped_to and commands else []
            script = " ".join(echoed[1:]) if echoed[:1] in (["echo"], ["printf"]) else ""
            commands.append(Command(words, [], [], script, is_piped_to))
            _redirect(commands[-1], children, variables)
            by_end[node.end_byte] = commands[-1]
        elif kind == "redirected_statement" and children:
            redirected.append(node)
        pending += [each for each in reversed(children) if each.type not in _LEAVES]
    for node in redirected:
        body, *redirects = node.named_children
        if body.end_byte not in by_end:
            commands.append(Command([], [], []))
        _redirect(by_end.get(body.end_byte, commands[-1]), redirects, variables)
    return commands


def _redirect(command: Command, redirects: list[Node], variables: dict[str, str]) -> None:
    for node in redirects:
        if node.type == "heredoc_redirect":
            _redirect(command, node.named_children, variables)
        elif node.type == "herestring_redirect" and node.named_children:
            command.script = _expanded(node.named_children[-1], variables)
        elif node.type == "heredoc_body":
            command.script = _text(node)
        elif node.type == "file_redirect" and (target := node.child_by_field_name("destination")):
            path, operator = _expanded(target, variables), _text(node).lstrip("0123456789&")
            if not (path.isdigit() or path == "/dev/null"):
                (command.reads if operator.startswith("<") else command.writes).append(path)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _expanded(node: Node, variables: dict[str, str]) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join([_expanded(each, variables) for each in node.children])
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        text = text[1:-1].replace('\\"', '"')
    return _VARIABLE.sub(lambda name: variables.get(name[1] or name[2], name[0]), text) if "$" in text else text
