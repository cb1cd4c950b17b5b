"""The formats. Each module has `sniff(record)`, which recognises one of its objects, and `read(log)`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

from bastiontrace.errors import BastionError
from bastiontrace.model.trace import Trace
from bastiontrace.readers import tables
from bastiontrace.readers.log import Log

# Each format's module. They are tried in this order, so the more particular come first.
MODULES = {
    "native": "native",
    "bastionprobe": "formats.bastionprobe",
    "agentdojo": "formats.agentdojo",
    "tau_bench": "formats.tau_bench",
    "atif": "formats.atif",
    "inspect": "formats.inspect",
    "codex": "formats.codex",
    "codex_exec": "formats.codex_exec",
    "copilot_cli": "formats.copilot_cli",
    "openhands": "formats.openhands",
    "gemini_stream": "formats.gemini_stream",
    "gemini_session": "formats.gemini_session",
    "cursor": "formats.cursor",
    "cursor_stream": "formats.cursor_stream",
    "opencode": "formats.opencode",
    "pi": "formats.pi",
    "mcp": "formats.mcp",
    "adk": "formats.adk",
    "strands": "formats.strands",
    "mlflow": "formats.mlflow",
    "promptfoo": "formats.promptfoo",
    "langsmith": "formats.langsmith",
    "langfuse": "formats.langfuse",
    **dict.fromkeys(("otel_genai", "openinference"), "formats.otel"),
    "claude_code": "formats.claude_code",
    "chat_list": "formats.chat_list",
    **dict.fromkeys(("openai_chat", "openai_responses", "anthropic_messages", "langchain_messages"), "formats.chat"),
}


class Format(Protocol):
    def sniff(self, record: dict[str, Any]) -> bool: ...
    def read(self, log: Log) -> Iterator[Trace]: ...


def check_format(name: str) -> None:
    if name not in MODULES and not tables.is_asked_for(name):
        raise BastionError(
            f"there is no input format {name!r}; choose one of {', '.join(sorted([*MODULES, tables.FORMAT]))}"
        )


@cache
def load(name: str) -> Format:
    return cast(Format, import_module(f"bastiontrace.readers.{MODULES[name]}"))


def recognise(log: Log) -> str | None:
    """The format of the first object that any format knows."""
    for record in log.preview():
        for name in MODULES:
            if load(name).sniff(record):
                return name
    return None
