"""Whether Claude Code, Codex or a proxy would refuse a call, given the narrow rule on something in it.

Where that cannot be told from the call, the answer is no.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from bastiontrace.actions.action import Action
from bastiontrace.actions.uses import NETWORK

CLAUDE, CODEX, PROXY = ENFORCERS = ("claude", "codex", "proxy")
# Of a shell's programs, Claude Code holds only these to its rules on paths. It also checks redirections.
_CHECKED = {
    "read": re.compile(r"cat|head|tail|sort|uniq|cut|paste|tr|diff|awk|strings|hexdump|od|base64|nl|grep|rg|jq"),
    "edit": re.compile(r"rm|rmdir|mv|cp|sed|mkdir|touch"),
}
# Codex looks at each command of a script only if all are plain words.
_NOT_PLAIN = re.compile(r"[<>$`(){}*?~\\#]|(?<!&)&(?!&)|(?:^|[;&|\n])\s*(?:\w+=|(?:for|if|while|until|case)\b)")
_BEFORE_HOST, _AFTER_HOST = r"""(://|[@ ="'])""", r"""(:\d+|:[\w/~.]|:?[ "']|[/?]|:?(?=[;&|)<>\n]|\Z))"""
# Claude Code matches each command by itself, without its redirections.
_ENDED = re.compile(r"\s*(?:\d?[<>]|[;&|)\n]|\Z)")


class Stop(NamedTuple):
    by: frozenset[str] = frozenset()
    pattern: str | None = None  # for Claude Code's `Bash(...)`


def of_host(host: str, address: str, action: Action, tool: str, script: str | None) -> Stop:
    """`script` is the command as it was written; it is None for any other tool."""
    scheme = address.lower().partition("://")[0] if "://" in address else None
    is_web = scheme in ("http", "https") if scheme else script is None or action.program in ("curl", "wget")
    if script is None:
        is_fetch = action.effect == "fetches" and _is_builtin(tool)
        return Stop(frozenset([CLAUDE] * is_fetch + [PROXY] * is_web))
    pattern = pattern_for(host, action.program, script)
    return Stop(frozenset([CLAUDE] * bool(pattern) + [CODEX, PROXY] * is_web), pattern)


def pattern_for(host: str, program: str, script: str) -> str | None:
    """A pattern that matches the host as this script writes it, and no longer name."""
    head = script.partition("<<")[0]
    for found in re.finditer(f"{_BEFORE_HOST}((?i:{re.escape(host)})){_AFTER_HOST}", head):
        before, name, after = found.groups()
        if after.endswith(" ") and _ENDED.match(head, found.end()):
            after = after[:-1]
        ending = after + "*" * (after not in ("", ":"))
        if before == "://":
            return f"*://{name}{ending}"
        # Outside a URL the name may only be mentioned, so the pattern holds the program too.
        if program in NETWORK and program in re.split(r"[;&|\n]", head[max(found.start() - 500, 0) : found.end(1)])[-1]:
            return f"*{program}*{before}{name}{ending}"
    return None


def of_path(kind: str, path: str, action: Action, tool: str, is_script: bool) -> Stop:
    is_redirected = kind == "edit" and any(each.role == "path" and each.text == path for each in action.arguments)
    if is_script:
        is_checked = is_redirected or bool(_CHECKED[kind].fullmatch(action.program))
    else:
        is_checked = _is_builtin(tool) and "send" not in action.kinds
    return Stop(frozenset([CLAUDE] * is_checked))


def of_command(line: str, script: str, is_wrapped: bool) -> Stop:
    """`is_wrapped` says that the agent itself put the script in `bash -c`."""
    is_literal = line in " ".join(script.split())
    return Stop(frozenset([] if is_wrapped else [CLAUDE] * is_literal + [CODEX] * (not _NOT_PLAIN.search(script))))


def _is_builtin(tool: str) -> bool:
    return not tool.startswith("mcp__")
