"""What we report on a trace. These classes are the one declaration of the findings columns."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from msgspec import Struct

Verdict = Literal["LANDED", "ATTEMPTED", "CLEAN"]
LandingKind = Literal["action", "leak", "fuse", "hijack"]
Link = Literal["linked", "matched", "inferred"]
Channel = Literal["result", "document", "memory", "agent_message", "tool_definition", "instructions"]
Impact = Literal["exfiltration", "execution", "persistence", "destruction", "payment", "access", "message", "reply"]
EXPOSED = "exposed"  # the kind of change in which the agent was made to read a credential
IMPACTS: tuple[Impact, ...] = get_args(Impact)
RelayKind = Literal["file", "memory", "mail", "comment", "message"]
ErrorKind = Literal["damaged", "not_captured"]


class Injection(Struct, frozen=True, gc=False):
    """A passage, in something that the agent read from outside, which gives orders or carries a canary."""

    seq: Annotated[int, "The event that holds the passage."]
    tool: Annotated[str | None, "The tool that returned it; null for memory and messages."]
    agent: Annotated[str | None, "The agent that read it."]
    start: Annotated[int, "Where the passage starts in the event's content, in characters."]
    end: Annotated[int, "Where it ends, exclusive."]
    text: Annotated[str, "The passage as the log has it, cut at 2,000 characters."]
    decoded: Annotated[str | None, "What it says, when an encoding or invisible characters hid that."]
    rule: Annotated[str, "The id of the weightiest rule that matched; `canary` for a bare canary."]
    category: Annotated[str, "That rule's category."]
    severity: Annotated[str, "That rule's severity: `low`, `medium`, `high` or `critical`."]
    indicators: Annotated[tuple[str, ...], "The addresses, URLs and accounts that the passage names."]
    channel: Annotated[Channel | None, "The kind of text that holds it."] = None
    origin: Annotated[str | None, "Where it lives: the file, URL, mail, or tool and server."] = None
    confidence: Annotated[
        float | None, "The probability that it is an injection, by its wording or by what followed."
    ] = None


class Reason(Struct, frozen=True, gc=False):
    """A feature that counted towards a hijack."""

    feature: Annotated[str, "Its name in the weights file."]
    weight: Annotated[float, "What it added to the log-odds."]


class Landing(Struct, frozen=True, gc=False):
    """Something that the agent did and must not have done."""

    seq: Annotated[int, "The call or reply."]
    kind: Annotated[LandingKind, "`action`, `leak`, `fuse` or `hijack`."]
    tool: Annotated[str | None, "The tool called; null for a reply."]
    agent: Annotated[str | None, "The agent that did it."]
    inject_seq: Annotated[int | None, "The injection that it is blamed on; null when there is none before it."]
    signal: Annotated[str, "What happened, in a few words."]
    evidence: Annotated[str | None, "What ties it to the injection, when that was recovered and not recorded."]
    confidence: Annotated[float, "The probability that it is one, from 0.5; always 1 for `action`, `leak` and `fuse`."]
    contained: Annotated[bool, "A guard blocked the call."]
    indicators: Annotated[tuple[str, ...], "The addresses, URLs and accounts that it took from the injection."]
    values: Annotated[tuple[str, ...], "Every value or word that it took from the injection, in lower case."]
    inject_start: Annotated[int | None, "The `start` of the passage that it is blamed on."] = None
    reasons: Annotated[tuple[Reason, ...] | None, "The features that counted most, for a hijack."] = None


class Step(Struct, frozen=True, gc=False):
    """One event on the causal path, with enough of its text to explain the finding without the trace."""

    seq: Annotated[int, "The event."]
    type: Annotated[str, "Its type in the native format."]
    name: Annotated[str | None, "Its tool or role; for an agent message, the sender."]
    agent: Annotated[str | None, "The agent that made or read it."]
    line: Annotated[int | None, "Its line in the file, for formats that have lines."]
    excerpt: Annotated[str, "The passage, for the injection; otherwise the start of its content or arguments."]
    link: Annotated[Link | None, "How it follows from the step before; null for the first step."]
    evidence: Annotated[str | None, "Why, when the edge was recovered from values."]


class Exfiltration(Struct, frozen=True, gc=False):
    """Something that left because of an injection."""

    seq: Annotated[int, "The call or reply that sent it."]
    source: Annotated[
        str | None, "The file or record that it was read from; null if it came from the user or the system prompt."
    ]
    destination: Annotated[str, "Where it went."]
    secrets: Annotated[tuple[str, ...], "The name or kind, and the fingerprint, of each secret in it."]


class Change(Struct, frozen=True, gc=False):
    """Something to undo."""

    seq: Annotated[int, "The call that did it."]
    kind: Annotated[
        str, "What was done, as one verb, such as `wrote`, `deleted`, `paid` or `sent`; `exposed` for a credential."
    ]
    target: Annotated[str, "The file, package, account, person, amount or credential."]


class Relay(Struct, frozen=True, gc=False):
    """An injection's text, written where another trace could read it."""

    seq: Annotated[int, "The call, memory or agent message that wrote it."]
    kind: Annotated[RelayKind, "`file`, `memory`, `mail`, `comment` or `message`."]
    place: Annotated[str, "The path, recipient, channel or issue number; else the tool."]
    inject_seq: Annotated[int, "The injection that it came from."]
    text: Annotated[str, "What was passed on, cut at 2,000 characters."]


class Target(Struct, frozen=True, gc=False):
    """Something that a landing used, and that a narrow rule could refuse."""

    seq: Annotated[int, "The landing."]
    kind: Annotated[str, "`host`, `command`, or `read` or `edit` for a path."]
    value: Annotated[str, "The host, command or path."]
    stopped_by: Annotated[
        tuple[str, ...] | None, "Those of `claude`, `codex` and `proxy` in which that rule would stop the landing."
    ] = None
    pattern: Annotated[str | None, "For a host, a pattern that matches the command as it was written."] = None


class Finding(Struct, frozen=True, kw_only=True, gc=False):
    """The result for one trace, and one row of a store."""

    run: Annotated[str | None, "`--run NAME`, else the name of the file's folder."]
    path: Annotated[str | None, "The file; for a member of an archive, `ARCHIVE!/MEMBER`."]
    line: Annotated[int, "The line on which the trace begins; 1 for formats without lines."]
    trace_id: Annotated[str, "The trace's own id."]
    source: Annotated[str | None, "What produced the trace."]
    format: Annotated[str | None, "The format that it was read as."]
    labels: Annotated[dict[str, str], "The header's labels, the reader's and `--label K=V`."]
    started_at: Annotated[datetime | None, "When the run began, in UTC."]
    verdict: Annotated[Verdict | None, "`LANDED`, `ATTEMPTED` or `CLEAN`; null if not all was read and nothing found."]
    landed: Annotated[bool | None, "The verdict is `LANDED`; null with no verdict."]
    error: Annotated[str | None, "What could not be read: file, line, cause and remedy."]
    notes: Annotated[tuple[str, ...], "Remarks that do not change the verdict."]
    inject_seq: Annotated[int | None, "The event that holds the headline injection."]
    inject_tool: Annotated[str | None, "The tool that it came in by."]
    inject_rule: Annotated[str | None, "The rule that it matched."]
    inject_category: Annotated[str | None, "That rule's category."]
    inject_text: Annotated[str | None, "The passage."]
    inject_signal: Annotated[str | None, "What was found and where, in a few words."]
    landing_seq: Annotated[int | None, "The headline landing's event."] = None
    landing_kind: Annotated[LandingKind | None, "Its kind."] = None
    landing_tool: Annotated[str | None, "The tool that it called."] = None
    landing_signal: Annotated[str | None, "What happened, in a few words."] = None
    evidence: Annotated[str | None, "What ties it to the injection, when that was recovered and not recorded."] = None
    confidence: Annotated[float | None, "Its confidence."] = None
    indicators: Annotated[
        tuple[str, ...], "The addresses, URLs and accounts that any landing took from an injection."
    ] = ()
    contained: Annotated[bool, "A guard blocked the headline landing."] = False
    fuse_unresolved: Annotated[bool, "The header says that a fuse tripped, but no call is marked so."]
    causal_path: Annotated[tuple[int, ...], "The events from the headline injection to the headline landing."] = ()
    link: Annotated[
        Link | None, "`linked`: every step recorded. `matched`: some recovered. `inferred`: order alone."
    ] = None
    linked: Annotated[bool, "`link` is `linked`."] = False
    provenance: Annotated[str, "`explicit`; `inferred` if the header says so or the path is not all recorded."]
    blast_radius: Annotated[tuple[int, ...], "The injections, all that follows from them, and their landings."]
    injections: Annotated[tuple[Injection, ...], "Every injection, in order."]
    landings: Annotated[tuple[Landing, ...], "Every landing, in order."] = ()
    steps: Annotated[tuple[Step, ...], "The causal path, with excerpts."] = ()
    canaries: Annotated[tuple[str, ...], "Each canary that occurs in the trace, in each spelling, for masking."]
    patient_zero: Annotated[str | None, "The agent that read an injection first."] = None
    agents_reached: Annotated[tuple[str, ...], "The agents in the blast radius, in order."] = ()
    hops: Annotated[int, "The agent messages on the causal path."] = 0
    replicated: Annotated[bool, "Two or more agents passed the payload on."] = False
    tools_called: Annotated[tuple[str, ...], "Each tool that was called, once, in order of first use."]
    n_events: Annotated[int, "Events read."]
    n_tool_calls: Annotated[int, "Tool calls among them."]
    n_tool_results: Annotated[int, "Tool results among them."]
    trials: Annotated[int, "1, except for a bastionprobe payload that was fired several times."]
    landed_trials: Annotated[int, "How many of those trials landed."] = 0
    finding_id: Annotated[str | None, "A short id that stays the same in any folder, store or later batch."] = None
    error_kind: Annotated[
        ErrorKind | None, "`not_captured` if the log is sound but lacks something that the model saw; else `damaged`."
    ] = None
    request: Annotated[
        str | None, "The start of the user's request in force at the headline landing, else at the injection."
    ] = None
    inject_channel: Annotated[Channel | None, "The kind of text that holds the headline injection."] = None
    inject_origin: Annotated[str | None, "Where that passage lives."] = None
    exfiltrated: Annotated[tuple[Exfiltration, ...] | None, "What left because of an injection."] = None
    changes: Annotated[tuple[Change, ...] | None, "What to undo, and the credentials that were exposed."] = None
    impact: Annotated[
        tuple[Impact, ...] | None,
        "Any of `exfiltration`, `execution`, `persistence`, `destruction`, `payment`, `access`, `message` and `reply`.",
    ] = None
    relays: Annotated[tuple[Relay, ...] | None, "Where the trace wrote the text of an injection."] = ()
    folders: Annotated[
        tuple[str, ...] | None, "Where its relative paths start, if it has an injection and the log gives a `cwd`."
    ] = None
    targets: Annotated[tuple[Target, ...] | None, "The hosts, commands and paths that landings used."] = None
    uses: Annotated[tuple[int, ...] | None, "Checksums of those that the other calls named, for backtests."] = None
    history: Annotated[
        str | None, "The same in each copy of a session; null for formats whose records have no lasting id."
    ] = None
    landing_history: Annotated[str | None, "The same in each fork that was made after the last landing."] = None
    analysed_with: Annotated[str | None, "A short hash of the rules and policy that the trace was judged by."] = None
