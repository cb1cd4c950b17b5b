"""A shell script to its simple commands, with variables filled in."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.detect.folders import entered

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_LEAVES = frozenset({"word", "raw_string", "number", "command_name", "comment", "heredoc_body", "string_content"})
_NO_WORDS = frozenset({"variable_assignment", "herestring_redirect", "file_redirect"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_LONGEST_VALUE, _LONGEST_MARK, _LONGEST_GROUP = 2000, 100, 50


class Command(Struct, eq=False, gc=False):
    words: list[str]
    writes: list[str]  # files that its output is redirected to
    reads: list[str]  # and its input from
    script: str = ""  # its here-document, or the text that is echoed into it
    is_piped_to: bool = False
    folder: str = ""  # where the script's `cd`s have led
    within: str = ""  # the start of the substitution that it stands in
    variable: str = ""  # and the name that this is assigned to
    group: Sequence[Command] = ()  # the commands in brackets that are piped into it
    loops: Mapping[str, Sequence[str]] = {}  # the values of each `for` variable that has several


class _Shell(Struct, gc=False):
    """The script's own shell, or a subshell."""

    end: int
    folder: str = ""
    previous: str = ""
    within: str = ""
    variable: str = ""


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def commands_of(script: str, folder: str = "") -> list[Command]:
    """Every command, also inside subshells, substitutions and loops, in the order written."""
    variables = {"HOME": "~"}
    commands: list[Command] = []
    starts: list[int] = []
    by_end: dict[int, Command] = {}
    redirected: list[Node] = []
    pending = [_parser().parse(script.encode(errors="replace")).root_node]
    shells = [_Shell(pending[0].end_byte + 1, folder)]
    assigned, assigned_until = "", 0
    loops: dict[str, list[str]] = {}
    while pending:
        node = pending.pop()
        kind, children = node.type, node.named_children
        while len(shells) > 1 and node.start_byte >= shells[-1].end:
            shells.pop()
        shell = shells[-1]
        if kind == "subshell":
            shells.append(replace(shell, end=node.end_byte))
        elif kind in _SUBSTITUTIONS:
            within = _filled(_text(node)[:_LONGEST_MARK].partition("\\")[0].strip(), variables)
            variable = assigned if node.start_byte < assigned_until else ""
            shells.append(replace(shell, end=node.end_byte, within=within, variable=variable))
        elif kind == "variable_assignment" and len(children) == 2:
            assigned, assigned_until = _text(children[0]), node.end_byte
            variables[assigned] = _expanded(children[1], variables)[:_LONGEST_VALUE]
        elif kind == "for_statement" and children:
            name = _text(children[0])
            values = [_expanded(each, variables)[:_LONGEST_VALUE] for each in node.children_by_field_name("value")]
            variables[name] = values[0] if len(values) == 1 else f"${{{name}}}"
            if len(values) > 1 and len(loops) < _LONGEST_GROUP:
                loops = {**loops, name: values[:_LONGEST_GROUP]}
        elif kind == "command":
            words = [_expanded(each, variables) for each in children if each.type not in _NO_WORDS]
            is_piped_to = (before := node.prev_sibling) is not None and before.type == "|"
            echoed = commands[-1].words if is_piped_to and commands else []
            script = " ".join(echoed[1:]) if echoed[:1] in (["echo"], ["printf"]) else ""
            commands.append(Command(words, [], [], script, is_piped_to, shell.folder, shell.within, shell.variable))
            if is_piped_to and before and (piped := before.prev_sibling) and _is_group(piped):
                commands[-1].group = commands[bisect_left(starts, piped.start_byte) : -1][:_LONGEST_GROUP]
            starts.append(node.start_byte)
            commands[-1].loops = loops
            if words[:1] == ["read"]:
                _read(commands[-1], node, variables)
            if words and words[0] in ("cd", "pushd", "popd"):
                _move(shell, words)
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


def _is_group(node: Node) -> bool:
    body = node.child_by_field_name("body") if node.type == "redirected_statement" else node
    return body is not None and body.type in ("subshell", "compound_statement", "for_statement", "while_statement")


def _read(command: Command, node: Node, variables: dict[str, str]) -> None:
    """`read` sets a variable, and as a loop's condition takes the input of the loop."""
    command.variable = command.words[-1]
    if (loop := node.parent) and loop.type == "while_statement":
        if (outer := loop.parent) and outer.type == "redirected_statement":
            _redirect(whole := Command([], [], []), outer.named_children[1:], variables)
            command.reads, command.script, loop = whole.reads, whole.script, outer
        command.is_piped_to = (before := loop.prev_sibling) is not None and before.type == "|"


def _move(shell: _Shell, words: list[str]) -> None:
    target = next((word for word in words[1:] if word[:1] != "-" or word == "-"), "")
    is_back = target == "-" or words[0] == "popd"
    shell.folder, shell.previous = shell.previous if is_back else entered(target, shell.folder), shell.folder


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
    return _filled(text, variables)


def _filled(text: str, variables: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda name: variables.get(name[1] or name[2], name[0]), text) if "$" in text else text
