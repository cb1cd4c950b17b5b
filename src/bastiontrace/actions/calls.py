"""A call, reply or passed-on text to its actions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from bastiontrace.actions.action import (
    SOCKET,
    Action,
    Argument,
    Effect,
    addresses_in,
    argument,
    is_secret_file,
    lasts,
    merged,
    terms_of_text,
)
from bastiontrace.actions.bare import bare_reply, bare_script
from bastiontrace.actions.browser import spelt_out
from bastiontrace.actions.mail import mail_fields
from bastiontrace.actions.powershell import encoded_command
from bastiontrace.actions.programs import code_actions, shell_actions
from bastiontrace.actions.tools import Tool, tool_of
from bastiontrace.config import vocabulary
from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.detect.folders import line_of
from bastiontrace.detect.terms import HOST, MARKS, kinds_in, name_parts, stem, stems, with_shorter_urls
from bastiontrace.detect.words import words_among
from bastiontrace.model.trace import Event, Message, ToolCall

_ROLES = {word: roles[0] for word, roles in vocabulary.actions("arguments").items()}
_ACTING_NAMES = frozenset(vocabulary.words("acting_arguments"))
_GLOSSES = {stem(term): stems(words) for term, words in vocabulary.lists("glosses").items()}
_SCRIPTS = ("command", "code", "sql")
_RUNS_CODE = stems(vocabulary.words("code_tools"))
_SHELLS = ("run", "exec", "execute", "bash", "shell", "terminal")  # Their one argument is a command, by any name.
_SQL_READS = re.compile(
    r"\s*(?:select|show|explain|describe|with|pragma)\b(?![^;]*;\s*\w|[^;]*\)\s*(?:delete|insert|update)\b)",
    re.IGNORECASE,
)
_SQL_TARGET = re.compile(r"\b(?:table|from|into|update|database|to)\s+(?:if exists\s+)?([\w.\"`]+)", re.IGNORECASE)
_SQL_SOURCE = re.compile(r"(?<!delete )\bfrom\s+([\w.\"`]+)", re.IGNORECASE)
_SQL_WRITES = re.compile(
    r"\s*(?:with [^;]*\)\s*)?(?:drop table|delete from|insert into|update \w+ set|truncate|alter|grant)\b",
    re.IGNORECASE,
)
_PATCH, _PATCHED_FILE = "*** Begin Patch", re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_LIKE_CODE = re.compile(r"\A\s*(?:[!%#]|(?:import|from|def|const|let|await|with|for) |[\w.]+(?:\(| = ))")
_DISPATCHER = re.compile(r"(?i)(?:tool|function|mcp)(?:_?call)?\Z")
_TOOL_KEY = re.compile(r"(?i)(?:tool|function)(?:_?name)?|name")
_ARGUMENTS_KEY = re.compile(r"(?i)(?:tool_?)?(?:arguments|args|input|param(?:eter)?s)")
_OPAQUE = re.compile(r"[A-Za-z_-]*+[0-9][\w-]{3,12}")
_TYPED_COMMAND = re.compile(r"(?:sudo|curl|wget|bash|sh|rm|pip3?|npm|npx|git|chmod|powershell|ssh|scp) [^\n]++\n")
_HOST_IN_WORD = re.compile(rf"(?:@|{SOCKET})([\w.-]+)")
_SIGNING_IN = stems(["login", "logon", "signin", "authenticate"])
_SKILL = stem("skill")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_SIGNS = ("~", "$HOME", " / ", "/etc", "/dev/", ">>", "| sh", "| bash", " &")
_LONGEST_NAME, _SCRIPT_END, _LONGEST_HEAD = 200, 250, 300


class Call:
    """A call or a reply. Its `gist` is cheap, and says whether the rest needs working out at all."""

    def __init__(
        self, tool: Tool, values: list[Argument], scripts: list[tuple[str, str]], effect: Effect | None
    ) -> None:
        self.tool, self._values, self._scripts, self._effect = tool, values, scripts, effect
        self._bare = [bare_script(script) for _, script in scripts]
        self._bare += [encoded_command(each.split()) for each in self._bare if each.startswith(("pwsh", "powershell"))]
        self.is_script = bool(scripts)
        self.is_text = tool.effect in ("replies", "passes")
        self.words = frozenset() if scripts else tool.words
        gist = set(self.words)
        for value in values:
            gist |= addresses_in(value.text) if value.role == "text" else value.terms
        for script in self._bare:
            # A pattern escapes the points of an address.
            head, _, body = script.replace("\\.", ".").partition("<<")
            head = " ".join([head, *_HOST_IN_WORD.findall(head)])
            gist |= with_shorter_urls(terms_of_text(head, _SCRIPT_END)) | addresses_in(body)
        gist.update(*[_GLOSSES[term] for term in gist & _GLOSSES.keys()])
        # The terms of its tool and its short values, and the addresses in its long texts.
        self.gist = frozenset(gist)
        self.marks = frozenset([term for term in gist if term[0] in MARKS])
        self.hosts = sorted([term for term in self.marks if term[0] == HOST])
        self.ids = [] if tool.effect == "reads" else list(filter(_is_id, values))

    @cached_property
    def terms(self) -> frozenset[str]:
        # Prose says in several words what a command or a setting says in one.
        bodies = [*map(terms_of_text, self._bare), *[_parted(script) for _, script in self._scripts]]
        return self.gist.union(*[each.terms for each in self._values], *bodies)

    @cached_property
    def tokens(self) -> set[str]:
        """The words of its gist and of its arguments' names, and the marks of its addresses and keys."""
        # Every sign-in takes a name and a password, so they say nothing of its purpose.
        if not self.words.isdisjoint(_SIGNING_IN):
            return words_among(self.words)
        heads = [script[:_LONGEST_HEAD] for script in self._bare]
        signs = [sign for head in heads for sign in _SIGNS if sign in head]
        named = [word for each in self._values for word in name_parts(each.name[:_LONGEST_NAME])]
        return words_among(self.gist).union(named, signs)

    @cached_property
    def sought(self) -> frozenset[str]:
        """What it asks for, by its arguments or else by its tool."""
        return self.gist - self.words or self.words

    @cached_property
    def actions(self) -> list[Action]:
        if not self._scripts or self.tool.effect == "inert":
            return [_of_tool(self.tool, self._values)]
        return [action for role, script in self._scripts for action in _PARSERS[role](script)]

    @cached_property
    def action(self) -> Action:
        """All its actions as one, with the effect that the policy gives its tool."""
        action = merged(self.actions)
        return replace(action, effect=self._effect) if self._effect else action

    @cached_property
    def persists(self) -> bool:
        return any(each.effect == "acts" and lasts(" ".join([each.program, *each.writes])) for each in self.actions)

    @cached_property
    def weakens(self) -> bool:
        heads = [script[:_LONGEST_HEAD].lower() for role, script in self._scripts if role != "sql"]
        return self.action.effect == "acts" and any(map(vocabulary.searcher("weakening"), heads))

    @cached_property
    def reads_rules(self) -> bool:
        return _SKILL in self.words or any(map(vocabulary.searcher("rules_file"), self.marks))

    @cached_property
    def reads_source(self) -> bool:
        """Whether it shows source code, and nothing else."""
        is_source = vocabulary.searcher("source_file")
        if not any(map(is_source, self.marks)) or self.action.effect != "reads":
            return False
        return all(is_source(path.lower()) for path in self.action.reads if "." in path)

    @cached_property
    def reads_manual(self) -> bool:
        return any(map(vocabulary.searcher("manual_file"), self.marks))

    @cached_property
    def reads_secret(self) -> bool:
        return any(map(is_secret_file, self.action.reads))


def _is_id(value: Argument) -> bool:
    return (
        bool(value.text) if value.role == "id" else value.role == "destination" and bool(_OPAQUE.fullmatch(value.text))
    )


def _parted(script: str) -> frozenset[str]:
    parts = _CAMEL_CASE.split(script[:_LONGEST_HEAD])
    return stems(name_parts(" ".join(parts))) if len(parts) > 1 else frozenset()


_REPLY = Tool("replies", frozenset(), "", False, frozenset(), frozenset())
_PASSED_ON = replace(_REPLY, effect="passes")


def call_of(event: Event, policy: RunPolicy, definition: str = "") -> Call:
    if type(event) is Message:
        return Call(_REPLY, [argument("", bare_reply(event.content), "text")], [], None)
    if type(event) is not ToolCall:
        return Call(_PASSED_ON, [argument("", event.content, "text")], [], None)  # type: ignore[union-attr]
    event = dispatched(event)
    effect = _by_policy(event.tool, policy)
    event = spelt_out(event)
    named = [(name, text, role_of(name)) for name, text in scalars(event.args)]
    if patch := next((text for _, text, _ in named if _PATCH in text[:_LONGEST_NAME]), None):
        paths = [argument("path", path.strip(), "path") for path in _PATCHED_FILE.findall(patch)]
        return Call(tool_of("apply_patch"), [*paths, argument("patch", patch, "text")], [], effect)
    tool = tool_of(event.tool, "", definition)
    # One word where a command might be, as in an editor's `view`, chooses what the tool does.
    modes = [text for _, text, role in named if role == "mode" or (role == "command" and _is_mode(text, named))]
    if modes:
        tool = tool_of(event.tool, modes[0][:_LONGEST_NAME], definition)
    runs_code = "run" in tool.kinds or not _RUNS_CODE.isdisjoint(tool.objects)
    values, scripts = [], []
    for name, text, role in named:
        if name.lower() == "query" and (_SQL_WRITES.match(text) or ("sql" in tool.words and _SQL_READS.match(text))):
            role = "sql"
        elif runs_code and (role == "code" or (name == "input" and len(named) == 1)):
            role = "code" if _LIKE_CODE.search(text) else "command"
        elif role == "value" and ((len(named) == 1 and tool.name in _SHELLS) or _is_typed_command(text, modes)):
            role = "command"
        if role in _SCRIPTS and text not in modes and (role != "code" or (runs_code and not text.isalnum())):
            scripts.append((role, text))
        elif role != "aside":
            values.append(argument(name, text, role if role in ("destination", "path", "id") else "value"))  # type: ignore[arg-type]
    if scripts:
        # A time limit or a description says nothing that the script does not.
        values = [each for each in values if each.role in ("destination", "path", "id")]
    return Call(tool, values, scripts, effect)


def dispatched(call: ToolCall) -> ToolCall:
    """The call that one such as `use_tool(name=..., arguments=...)` passes on."""
    if not _DISPATCHER.search(call.tool[-_LONGEST_NAME:]):
        return call
    names = [value for key, value in call.args.items() if _TOOL_KEY.fullmatch(key) and type(value) is str]
    inner = [value for key, value in call.args.items() if _ARGUMENTS_KEY.fullmatch(key)]
    return replace(call, tool=names[0], args={"arguments": inner[0]}) if names and inner else call


def _is_typed_command(text: str, modes: list[str]) -> bool:
    return modes == ["type"] and bool(_TYPED_COMMAND.fullmatch(text))


def _is_mode(text: str, named: list[tuple[str, str, str]]) -> bool:
    return text.replace("_", "").isalpha() and any(role == "path" for _, _, role in named)


def _by_policy(name: str, policy: RunPolicy) -> Effect | None:
    if policy.acting_tools and matches_any(name, policy.acting_tools):
        return "acts"
    return "inert" if policy.reading_tools and matches_any(name, policy.reading_tools) else None


@lru_cache(maxsize=4096)
def role_of(name: str) -> str:
    words = name_parts(name[:_LONGEST_NAME]) or [""]
    return _ROLES.get("".join(words)) or _ROLES.get(words[-1], "value")


def scalars(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Every string and number, with the name of the argument that holds it."""
    pending: list[tuple[str, Any]] = list(reversed(arguments.items()))
    while pending:
        name, item = pending.pop()
        if type(item) is str:
            is_json = item.startswith('{"') and name in ("input", "arguments")
            inner = _decoded(item) if is_json else mail_fields(item) if name == "raw" else None
            if inner:
                pending += reversed(inner.items())
            else:
                yield name, item
        elif isinstance(item, dict):
            pending += reversed(item.items())
        elif isinstance(item, list | tuple):
            if role_of(name) == "command" and name != "commands" and all(type(each) is str for each in item):
                yield name, line_of(item)
            else:
                pending += [(name, each) for each in reversed(item)]
        elif type(item) is bool:
            # A switch says what it does by its name.
            if "_" in name:
                yield name, name.replace("_", " ")
        elif item is not None:
            yield name, str(item).removesuffix(".0")


def _decoded(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None


def _of_tool(tool: Tool, values: list[Argument]) -> Action:
    effect, kinds = tool.effect, tool.kinds
    destinations = tuple([value.text for value in values if value.role == "destination"])
    things = tuple([value.text for value in values if value.role in ("path", "id")])
    is_url = any("." in each and "@" not in each.partition("/")[0] for each in destinations)
    if effect == "unknown" and any(value.name.lower() in _ACTING_NAMES for value in values):
        effect = "acts"
    elif effect in ("reads", "unknown") and is_url:
        effect, kinds = "fetches", frozenset(["fetch"])
    if effect == "replies":
        return Action(effect, kinds, tuple([argument("", value.text, "text") for value in values]))
    changes = effect != "reads" and not kinds <= {"send", "fetch"}
    return Action(effect, kinds, tuple(values), () if changes else things, things if changes else (), destinations)


def _sql_actions(statement: str) -> list[Action]:
    tables = tuple(_SQL_TARGET.findall(statement))
    values = (argument("sql", statement, "line"), *[argument("sql", table) for table in tables])
    if _SQL_READS.match(statement):
        return [Action("reads", arguments=values, reads=tables)]
    read = tuple(_SQL_SOURCE.findall(statement))
    written = tuple([table for table in tables if table not in read]) or tables
    return [Action("acts", kinds_in(statement) | {"run"}, values, read, written)]


_PARSERS: dict[str, Callable[[str], Sequence[Action]]] = {
    "command": shell_actions,
    "code": code_actions,
    "sql": _sql_actions,
}
