"""Who wrote a message. Group chats and supervisors pass one agent's words to the next with only a name to tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bastiontrace.readers.content import text_of, words_of
from bastiontrace.readers.steps import Kind, Step

ROLES = {
    **{role: role for role in ("user", "assistant", "system", "developer", "tool")},
    **dict.fromkeys(("ai", "model", "gpt", "agent", "tool-call", "chatbot"), "assistant"),
    **dict.fromkeys(
        ("function", "ipython", "tool-response", "tool_response", "toolresult", "observation", "environment"), "tool"
    ),
    "human": "user",
}
_PEOPLE = frozenset({"user", "human", "admin", "customer", "client", "owner", "operator", "me"})
_LEADS = frozenset({"supervisor", "planner", "orchestrator", "coordinator", "manager", "router", "critic", "reviewer"})
# Only whole words: many people's names end as these do.
_WORKERS = frozenset(
    {"agent", "assistant", "bot", "ai", "llm", "worker", "team", "node", "expert", "specialist", "executor"}
    | {"search", "searcher", "research", "researcher", "retriever", "scraper", "crawler", "browser", "surfer"}
    | {"reader", "writer", "summarizer", "summariser", "generator", "analyst", "coder", "engineer", "scientist"}
)


def role_of_sender(message: dict[str, Any]) -> str | None:
    """The role of a message as LibreChat and Claude's export write it. LibreChat's `sender` is a display name."""
    if "sender" not in message:
        return None
    if type(by_user := message.get("isCreatedByUser")) is bool:
        return "user" if by_user else "assistant"
    return ROLES.get(text_of(message["sender"]).lower())


def name_of(message: dict[str, Any]) -> str | None:
    """The author's name. LangChain and LlamaIndex send one in `additional_kwargs` too."""
    more = message.get("additional_kwargs")
    name = message.get("name") or (type(more) is dict and more.get("name"))
    return name if type(name) is str else None


def is_person(name: str) -> bool:
    """Whether a name is like `Admin` or `UserProxyAgent`, and unlike `customer_support_agent`."""
    words = words_of(name)
    has_job = words & (_LEADS | _WORKERS) and words - _PEOPLE - {"proxy", "agent"}
    return bool(words & _PEOPLE) and not has_job


def with_speaker(steps: list[Step], name: str) -> list[Step]:
    for step in steps:
        if step.kind == "call" or (step.kind == "say" and step.name in ("user", "assistant")):
            step.origin = name
    return steps


def as_spoken(step: Step, opener: Step) -> Step:
    """A named user message, as an agent's if it is one. `opener` is the chat's first user message."""
    name = step.origin or ""
    # An app that gives its user no name of their own gives names only to its agents.
    is_other = name != opener.origin and (not opener.origin or is_person(opener.origin))
    if is_person(name) or not (is_other or words_of(name) & (_LEADS | _WORKERS)):
        return step
    return from_agent(step, leads=name == opener.origin)


def from_agent(step: Step, leads: bool = False) -> Step:
    kind: Kind = "delegate" if leads or words_of(step.origin or "") & _LEADS else "reply"
    return Step(kind, step.agent or "main", step.text, ts=step.ts, agent=step.origin, line=step.line)


def passed_on(steps: Sequence[Step]) -> set[int]:
    """The `id` of each named reply that another agent takes up before the user speaks. Its tools may not be logged."""
    found, later, caller = set(), set[str](), None
    for step in reversed(steps):
        if step.kind == "say" and step.name == "user":
            later.clear()
        elif step.origin and (step.kind == "call" or step.name == "assistant"):
            later.add(step.origin)
            if step.kind == "say" and len(later) > 1 and caller != step.origin and not is_person(step.origin):
                found.add(id(step))
        caller = step.origin if step.kind == "call" else None  # What comes with an agent's call is its own plan.
    return found
