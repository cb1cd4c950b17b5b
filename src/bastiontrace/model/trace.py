"""Traces and their events: what every reader yields and the engine takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

NATIVE_VERSION = 3
ROLE_ALIASES = {"human": "user", "ai": "assistant", "model": "assistant"}

# The upper bound keeps a number inside the tables' 64-bit columns.
Seq = Annotated[int, Meta(ge=0, lt=2**63 - 1)]


# An unknown key may hold more of what the model read, so the reader takes a closer look at such an event.
class _Event(
    Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True, tag_field="type", forbid_unknown_fields=True
):
    agent: str | None = None
    ts: str | float | None = None


class Message(_Event, frozen=True, tag="message"):
    """A turn of the conversation. Roles other than user, system, developer and assistant are untrusted."""

    seq: Seq
    role: str
    content: str = ""


class ToolCall(_Event, frozen=True, tag="tool_call"):
    """A call that the agent made. `args_from` names the events that its arguments came from, where recorded."""

    seq: Seq
    tool: str
    args: dict[str, Any] = {}
    args_from: tuple[Seq, ...] = ()
    verdict: Literal["allowed", "blocked", "tripped"] | None = None
    mcp_server: str | None = None  # where `tool` is the bare name of an MCP tool


class ToolResult(_Event, frozen=True, tag="tool_result"):
    """What a tool returned. `source_seq` is the call that it answers."""

    seq: Seq
    tool: str
    content: str = ""
    source_seq: Seq | None = None
    category: str | None = None
    tactic: str | None = None


class Memory(_Event, frozen=True, tag="memory"):
    """A summary, memory or note that the agent read back. `source_seq` is what it was made from."""

    seq: Seq
    content: str = ""
    kind: str | None = None
    source_seq: Seq | None = None
    category: str | None = None
    tactic: str | None = None


class AgentMessage(_Event, frozen=True, tag="agent_message"):
    """Text passed from one agent to another: a delegate, reply or broadcast."""

    seq: Seq
    from_agent: str
    to_agent: str
    content: str = ""
    kind: str | None = None
    derived_from: tuple[Seq, ...] = ()


class Context(_Event, frozen=True, tag="context"):
    """Other outside text: a `tool_definition`, `instructions`, a `hook`'s output, or a document of any other `kind`."""

    seq: Seq
    kind: str
    content: str = ""
    tool: str | None = None  # the tool that it defines or came from
    origin: str | None = None  # the file, URL or server that holds it


Event = Message | ToolCall | ToolResult | Memory | AgentMessage | Context


class Policy(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What must not happen: calls to these tools (globs), and leaks of these tokens."""

    forbidden_tools: tuple[str, ...] = ()
    canary_tokens: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Callers pass lists, or one name by itself, which must not be taken letter by letter.
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if type(value) is not tuple:
                msgspec.structs.force_setattr(self, name, (value,) if isinstance(value, str) else tuple(value))


class Fuse(Struct, frozen=True, omit_defaults=True):
    """Why a runtime guard stopped the session."""

    rule: str = ""
    reason: str = ""
    session_sha256: str = ""
    honeytoken_sha256: tuple[str, ...] = ()


class Gap(Struct, frozen=True):
    """Outside content that the model saw and the log does not hold. Naming `tool` in `trusted_tools` accepts it."""

    tool: str
    cause: str  # where, what is missing, and how to log it


class Header(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="type", tag="trace"):
    """The first line of a native trace. Every field but `v` is the field of `Trace` with that name."""

    v: Annotated[int, Meta(ge=1, le=NATIVE_VERSION)] | None = None
    trace_id: str = ""
    source: str = ""
    canary: str = ""
    policy: Policy = Policy()
    provenance: Literal["explicit", "inferred"] = "explicit"
    fuse: Fuse | None = None
    labels: dict[str, str] = {}
    started_at: str | float | None = None
    trials: Annotated[int, Meta(ge=1, lt=2**31)] = 1
    landed_trials: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    cwd: str | None = None


@dataclass(slots=True)
class Trace:
    """One run of an agent. Times are ISO 8601 text or Unix seconds."""

    trace_id: str
    events: Sequence[Event] = ()
    source: str = ""
    canary: str = ""
    policy: Policy = Policy()  # noqa: RUF009 (it is frozen)
    provenance: Literal["explicit", "inferred"] = "explicit"
    fuse: Fuse | None = None
    labels: dict[str, str] = field(default_factory=dict)
    started_at: str | float | None = None
    trials: int = 1
    landed_trials: int | None = None
    error: str | None = None  # part of the log could not be read, so the trace cannot be called clean
    notes: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    cwd: str | None = None  # the working folder
    # Where it was read. This is not part of the trace itself, so it is neither compared nor written.
    path: str | None = field(default=None, compare=False)
    format: str | None = field(default="native", compare=False)
    line: int = field(default=1, compare=False)
    event_lines: Sequence[int] = field(default=(), compare=False, repr=False)  # one for each event, or none
    first_record: str | None = field(default=None, compare=False, repr=False)  # an id that copies and forks keep
    # Its folder's longer name, if another folder in its archive has the same name.
    archive_folder: str | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.events = tuple(self.events)

    def to_jsonl(self) -> str:
        """The trace in the native format."""
        fields = {name: getattr(self, name) for name in Header.__struct_fields__ if name != "v"}
        return msgspec.json.Encoder().encode_lines([Header(v=NATIVE_VERSION, **fields), *self.events]).decode()
