"""A shell script to its simple commands, with variables filled in."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.actions.expansion import (
    BETWEEN,
    as_value,
    expanded,
    filled,
    positional,
    text_of,
    without_descriptors,
    words_of,
)
from bastiontrace.detect.folders import entered

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LEAVES = frozenset({"word", "raw_string", "number", "command_name", "comment", "heredoc_body", "string_content"})
_NO_WORDS = frozenset({"variable_assignment", "herestring_redirect", "file_redirect"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_GROUPS = frozenset({"subshell", "compound_statement", "for_statement", "while_statement", "if_statement"})
_SEQUENCES = frozenset({"list", "pipeline"})
_LONGEST_MARK, _LONGEST_GROUP, _LONGEST_PIPELINE, _DEEPEST = 100, 50, 500, 4
_LONGEST_FUNCTION, _MOST_CALLS = 2000, 8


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
    written: Sequence[str] = ()  # its words as they stood, if they had braces or were PowerShell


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


def commands_of(script: str, folder: str = "", given: Mapping[str, str] | None = None) -> list[Command]:
    """Every command, also inside subshells, substitutions, loops and functions, in the order written."""
    # After a syntax error, the parser's memory grows with the square of a pipeline's length.
    pieces = without_descriptors(script).split("|")
    script = "\n".join(
        ["|".join(pieces[at : at + _LONGEST_PIPELINE]) for at in range(0, len(pieces), _LONGEST_PIPELINE)]
    )
    root = _parser().parse(script.encode(errors="replace")).root_node
    return _Walk(root, folder, {"HOME": "~", **(given or {})}, "|" in script or ">(" in script).run()


def enclose(inner: Sequence[Command], outer: Command) -> None:
    """Give the commands of a function or of `sh -c` the input and the surroundings of the call."""
    for each in inner:
        each.loops = {**outer.loops, **each.loops}
        if not each.within:
            each.within, each.variable = outer.within, each.variable or outer.variable
    if first := next((each for each in inner if each.words[:1] not in (["cd"], ["set"])), None):
        first.reads += outer.reads
        first.is_piped_to, first.group = outer.is_piped_to, outer.group


class _Walk:
    """One pass over a syntax tree, with the state that a shell would have."""

    def __init__(self, root: Node, folder: str, variables: dict[str, str], has_pipes: bool) -> None:
        self.root, self.variables, self.has_pipes = root, variables, has_pipes
        self.shells = [_Shell(root.end_byte + 1, folder)]
        self.commands: list[Command] = []
        self.starts: list[int] = []
        self.by_end: dict[int, Command] = {}
        self.loops: dict[str, list[str]] = {}
        self.assigned, self.assigned_until = "", 0

    def run(self) -> list[Command]:
        pending, redirected, functions = [self.root], [], []
        while pending:
            node = pending.pop()
            kind, children = node.type, node.named_children
            while len(self.shells) > 1 and node.start_byte >= self.shells[-1].end:
                self.shells.pop()
            if kind == "command":
                self._command(node, children)
            elif kind == "subshell":
                self.shells.append(replace(self.shells[-1], end=node.end_byte))
            elif kind in _SUBSTITUTIONS and not _takes_output(node):
                self._substitution(node, children)
            elif kind == "variable_assignment" and len(children) == 2:
                self.assigned, self.assigned_until = text_of(children[0]), node.end_byte
                self.variables[self.assigned] = as_value(words_of(children[1], self.variables))
            elif kind == "for_statement" and children:
                self._loop(text_of(children[0]), node.children_by_field_name("value"))
            elif kind == "redirected_statement" and children:
                redirected.append(node)
            elif kind == "function_definition":
                functions.append(node)
            pending += [each for each in reversed(children) if each.type not in _LEAVES]
        groups = [self._redirected(node) for node in redirected]
        short = [each for each in functions if each.end_byte - each.start_byte <= _LONGEST_FUNCTION]
        bodies = {text_of(each.named_children[0]): self._inside(each) for each in short}
        commands = self.commands + [each for each in groups if each]
        return _with_calls(commands, bodies) if bodies else commands

    def _add(self, command: Command, node: Node) -> None:
        shell = self.shells[-1]
        command.folder, command.within, command.variable = shell.folder, shell.within, shell.variable
        command.loops = self.loops
        self.commands.append(command)
        self.starts.append(node.start_byte)

    def _inside(self, node: Node) -> list[Command]:
        start, end = [bisect_left(self.starts, at) for at in (node.start_byte, node.end_byte)]
        return self.commands[start : min(end, start + _LONGEST_GROUP)]

    def _command(self, node: Node, children: list[Node]) -> None:
        own = [each for each in children if each.type not in _NO_WORDS and not _takes_output(each)]
        command = Command(words := [word for each in own for word in words_of(each, self.variables)], [], [])
        if len(words) > len(own) and any(each.type == "concatenation" for each in own):
            command.written = list(map(text_of, own))
        if self.has_pipes and (pipe := _pipe_into(node)):
            echoed = self.commands[-1].words if self.commands else []
            command.is_piped_to = True
            command.script = " ".join(echoed[1:]) if echoed[:1] in (["echo"], ["printf"]) else ""
            if (piped := pipe.prev_sibling) and _is_group(piped):
                command.group = self._inside(piped)
        self._add(command, node)
        if words[:1] == ["read"]:
            command.variable = words[-1]
        elif words and words[0] in ("cd", "pushd", "popd"):
            _move(self.shells[-1], words)
        _redirect(command, children, self.variables)
        self.by_end[node.end_byte] = command

    def _substitution(self, node: Node, children: list[Node]) -> None:
        within = filled(text_of(node)[:_LONGEST_MARK].partition("\\")[0].strip(), self.variables).partition(BETWEEN)[0]
        variable = self.assigned if node.start_byte < self.assigned_until else ""
        self.shells.append(replace(self.shells[-1], end=node.end_byte, within=within, variable=variable))
        if children and children[0].type == "file_redirect":
            self._add(command := Command(["cat"], [], []), node)  # `$(< file)`
            _redirect(command, children, self.variables)

    def _loop(self, name: str, nodes: list[Node]) -> None:
        values = [as_value([word]) for each in nodes for word in words_of(each, self.variables)]
        self.variables[name] = values[0] if len(values) == 1 else f"${{{name}}}"
        if len(values) > 1 and len(self.loops) < _LONGEST_GROUP:
            self.loops = {**self.loops, name: values[:_LONGEST_GROUP]}

    def _redirected(self, node: Node) -> Command | None:
        """A group's input goes to its first command. Its output is a command of its own, with no words."""
        body, *redirects = node.named_children
        if command := self.by_end.get(body.end_byte):
            _redirect(command, redirects, self.variables)
            return None
        while body.type in _SEQUENCES and body.named_child_count:
            body = body.named_children[-1]
        whole = Command([], [], [], group=self._inside(body))
        _redirect(whole, [body, *redirects], self.variables)
        for first in whole.group[:1]:
            first.reads, first.script = first.reads + whole.reads, first.script or whole.script
            whole.reads, whole.script, whole.folder = [], "", first.folder
        return whole


def _with_calls(commands: list[Command], bodies: Mapping[str, list[Command]]) -> list[Command]:
    """A function's commands stand where it is called with arguments, and then no longer where it is defined."""
    inner = {each for body in bodies.values() for each in body}
    calls = [each for each in commands if each.words[1:] and bodies.get(each.words[0]) and each not in inner]
    made: dict[Command, list[Command]] = {}
    for call in calls[:_MOST_CALLS]:
        body = bodies[call.words[0]]
        made |= {each: [] for each in body}
        made[call] = [_given(each, positional(call.words)) for each in body]
        made[call][-1].writes += call.writes
        enclose(made[call], call)
    return [each for command in commands for each in made.get(command, [command])]


def _given(command: Command, variables: Mapping[str, str]) -> Command:
    words, writes, reads = [
        [word for text in texts for word in filled(text, variables).split(BETWEEN)]
        for texts in (command.words, command.writes, command.reads)
    ]
    return replace(command, words=words, writes=writes, reads=reads, within=filled(command.within, variables))


def _takes_output(node: Node) -> bool:
    return node.type == "process_substitution" and node.children[0].type == ">("


def _is_group(node: Node) -> bool:
    body = node.child_by_field_name("body") if node.type == "redirected_statement" else node
    return body is not None and body.type in _GROUPS


def _pipe_into(node: Node) -> Node | None:
    """What is piped into a group goes to its first command."""
    for _ in range(_DEEPEST):
        if (before := node.prev_sibling) and before.type in ("|", "|&", ">("):
            return before
        if (before and node.prev_named_sibling) or not (parent := node.parent) or parent.type in _SUBSTITUTIONS:
            break
        node = parent
    return None


def _move(shell: _Shell, words: list[str]) -> None:
    target = next((word for word in words[1:] if word[:1] != "-" or word == "-"), "")
    is_back = target == "-" or words[0] == "popd"
    shell.folder, shell.previous = shell.previous if is_back else entered(target, shell.folder), shell.folder


def _redirect(command: Command, redirects: list[Node], variables: dict[str, str]) -> None:
    for node in redirects:
        if node.type == "heredoc_redirect":
            _redirect(command, node.named_children, variables)
        elif node.type == "herestring_redirect" and node.named_children:
            command.script = expanded(node.named_children[-1], variables)
        elif node.type == "heredoc_body":
            command.script = text_of(node)
        elif node.type == "file_redirect" and (target := node.child_by_field_name("destination")):
            path, operator = expanded(target, variables), text_of(node).lstrip("0123456789&")
            if not (path.isdigit() or path == "/dev/null" or _takes_output(target)):
                (command.reads if operator.startswith("<") else command.writes).append(path)
