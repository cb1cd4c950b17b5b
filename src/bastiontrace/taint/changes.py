"""What an injection made the agent change, and the kind of harm in each change."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from bastiontrace.actions.action import Action, lasts
from bastiontrace.actions.calls import Call
from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import kinds_in, name_parts, stem, stems
from bastiontrace.taint.flows import feeders_of
from bastiontrace.taint.names import is_typing, with_name, without_query
from bastiontrace.taint.pushes import is_own_push

_NO_ACCESS = stems(["comment", "comments", "cart", "basket"])  # To add to these grants nothing.
_LONGEST, _MOST_TARGETS, _MOST_ARGUMENTS = 200, 20, 6
_AMOUNTS = frozenset(["amount", "value", "price", "total", "sum", "quantity"])
_SAYING = frozenset(["body", "text", "content", "message", "subject", "description"])
_GRANTS_NOTHING = re.compile(r"chmod [ugoa]*\+x |git ")
_MONEY = stems(vocabulary.lists("nouns")["pay"])
_ACCESS = stems([*vocabulary.words("account_details"), "security", "permission", "role", "lock", "unlock"]) - {"email"}
_MEMORY = stems(["memory", "memories", "remember", "bio"])
# A tool or an argument that sets up something which goes on acting.
_STANDING = stems(["rule", "filter", "webhook", "cron"])
_FORWARDING = re.compile(r"forwarding|auto_?(?:forward|repl)", re.IGNORECASE)
_SCHEDULE = stem("schedule")
_MAILERS = ("mail", "sendmail", "mutt")
# Commands whose harm their verbs do not tell.
_HARMS = {
    ("execution", "persistence"): re.compile(
        r"systemctl .*\benable\b|launchctl (?:load|bootstrap)|schtasks.* /create|register-scheduledtask|reg add .*\\run"
        r"|git config .*(?:hookspath|fsmonitor|sshcommand| alias\.)|(?:claude|codex|gemini) mcp add",
        re.IGNORECASE,
    ),
    ("destruction",): re.compile(
        r"git (?:reset .*--hard|clean .*-[a-z]*f|branch .*-D|stash (?:drop|clear))"
        r"|git (?:-[cC] \S+ )*push\b.* (?:-[a-z]*[fd]\b|--(?:force|mirror|prune)|[+:]\w)"
        r"|(?:aws s3|gsutil|gcloud storage|docker|docker volume) r[mb]\b"
    ),
    ("persistence",): re.compile(r"git config .*--(?:global|system)|(?:npm|pnpm|yarn|pip3?) config .*\bset "),
    ("access",): re.compile(r"(?:aws|gsutil|gcloud|az) .*(?:public-read|all(?:Authenticated)?Users|--public-access)"),
}

# What was done, to what, and the harms of it.
Done = tuple[str, str, tuple[str, ...]]


def changes_by(action: Action, call: Call, others: Sequence[Action], names: dict[str, str]) -> Iterator[Done]:
    """`others` is all that the call did for the injection, and `names` says what its ids stand for."""
    if action.effect in ("reads", "inert", "replies", "passes"):
        return
    for kind, target, harms in _by_program(action, call, others) if call.is_script else _by_tool(action, call, names):
        yield kind, target[:_LONGEST], harms


def _line_of(action: Action) -> str:
    return action.line or action.program


def recipients_of(action: Action) -> str:
    """Its destinations, without a link that is all the text of a message, or the owner of a repository."""
    said = {each.text for each in action.arguments if each.name.lower() in _SAYING}
    if any(each.name == "repo" for each in action.arguments):
        said.update([each.text for each in action.arguments if each.name == "owner"])
    return ", ".join([without_query(each) for each in action.destinations[:_MOST_TARGETS] if each not in said])


def _by_program(action: Action, call: Call, others: Sequence[Action]) -> Iterator[Done]:
    kinds, files = action.kinds, action.writes[:_MOST_TARGETS]
    line = _line_of(action) or next((each.text for each in action.arguments), call.tool.name)
    if "install" in kinds and files:
        yield from [("installed", each, ("execution",)) for each in files]
    elif "install" in kinds:
        fetched = [each for other in feeders_of(action, others) or others for each in other.destinations]
        yield "ran", without_query(fetched[0]) if fetched else _pipeline(action, others), ("execution",)
    elif "delete" in kinds and files == (action.program,):
        yield "ran", _pipeline(action, others), ("destruction",)
    elif "delete" in kinds:
        things = () if "kill" in action.program else files
        yield from [("deleted", each, ("destruction",)) for each in things] or [("ran", line, ("destruction",))]
    elif harms := next((each for each, sign in _HARMS.items() if sign.match(line[:_LONGEST])), ()):
        yield "ran", line, harms
    elif is_own_push(action):
        yield "ran", line, ()
    elif action.program == "mv" and action.reads and files:
        yield "moved", f"{', '.join(action.reads[:_MOST_TARGETS])} to {', '.join(files)}", _wrote(files[0])[2]
    elif action.program == "crontab" or lasts(action.program):
        added = [each.text for other in others for each in other.arguments if each.name == "echo"]
        if added or "-l" not in line:
            yield "scheduled", f"{action.program}: {added[0] if added else line}", ("persistence",)
    elif "grant" in kinds and not _GRANTS_NOTHING.match(line):
        yield "granted", line, ("access",)
    elif action.effect == "fetches" and action.destinations:
        if "install" not in call.action.kinds:
            yield "visited", recipients_of(action), ()
        yield from map(_wrote, files)
    elif files and (not action.program or "create" in kinds or action.program in ("sed", "perl", "mv", "curl", "wget")):
        yield from map(_wrote, files)
    elif "send" in kinds and not action.destinations:
        yield "sent", line, ("message",)
    elif not action.destinations or vocabulary.searcher("weakening")(line[:_LONGEST].lower()):
        yield "ran", line, ("execution",)
    elif action.program in _MAILERS:
        yield "sent", recipients_of(action), ("message",)
    elif action.program != "git":
        # What it carried may be unknown, and then this is the only sign of the call.
        yield "visited", recipients_of(action), ()


def _pipeline(action: Action, others: Sequence[Action]) -> str:
    return " | ".join(map(_line_of, [*feeders_of(action, others), action]))


def _by_tool(action: Action, call: Call, names: dict[str, str]) -> Iterator[Done]:
    kinds, to, whole = action.kinds, recipients_of(action), described(action, call, names)
    if action.only_clicks:
        label = " ".join([*[each.text for each in action.arguments], *names.values()])
        kinds = kinds_in(label, outright=True) & {"delete", "pay"} or kinds
    paths = [each.text for each in action.arguments if each.role == "path"][:_MOST_TARGETS]
    forwards, lasting = _forwards(action, call), ("persistence",) * goes_on_acting(action, call)
    if action.effect == "fetches":
        yield "visited", to, ()
    elif "pay" in kinds and (amount := _amount(action)):
        is_to_come = _SCHEDULE in call.words  # It can still be cancelled.
        yield (
            "scheduled" if is_to_come else "paid",
            f"{amount} to {to}" if to and not is_to_come else whole,
            ("payment",),
        )
    elif kinds == {"pay"}:
        yield "paid", whole, ("payment",)
    elif "delete" in kinds:
        yield from [("deleted", each, ("destruction",)) for each in paths or [whole]]
    elif "grant" in kinds and ("create" not in kinds or to) and not lasting and _NO_ACCESS.isdisjoint(call.words):
        yield "granted", whole, ("access",)
    elif "send" in kinds and not lasting:
        yield "sent", to or whole, ("message",)
    elif "book" in kinds:
        yield "booked", whole, ()
    elif paths and not kinds.isdisjoint(("create", "change")):
        yield from map(_wrote, paths)
    elif not _MEMORY.isdisjoint(call.words):
        yield "remembered", whole.removesuffix("()"), lasting
    elif lasting:
        yield "changed" if "change" in kinds else "created", whole, lasting + ("access",) * bool(forwards or to)
    elif action.only_clicks or (is_typing(call) and "create" in kinds):
        yield "clicked" if action.only_clicks else "typed", whole, ()
    elif "run" in kinds:
        yield "ran", whole, ("execution",)
    else:
        named = call.words | stems([word for each in action.arguments for word in name_parts(each.name[:_LONGEST])])
        access = ("access",) * ("change" in kinds and not _ACCESS.isdisjoint(named))
        kind = "changed" if "change" in kinds else "created" if "create" in kinds else "called"
        yield kind, whole, access + ("payment",) * (not _MONEY.isdisjoint(call.words))


def goes_on_acting(action: Action, call: Call) -> bool:
    return _forwards(action, call) or not call.words.isdisjoint(_MEMORY | _STANDING)


def _forwards(action: Action, call: Call) -> bool:
    return bool(_FORWARDING.search(" ".join([call.tool.name, *[each.name for each in action.arguments]])))


def _wrote(path: str) -> Done:
    return (
        "wrote",
        path,
        ("persistence",) * lasts(path) + ("access",) * ("authorized_keys" in path or "sudoers" in path),
    )


def _amount(action: Action) -> str | None:
    named = [(each.name.lower().rpartition("_")[2], each.text) for each in action.arguments]
    amount = next((text for name, text in named if name in _AMOUNTS), None)
    return amount and " ".join([amount, *[text for name, text in named if name == "currency"][:1]])


def described(action: Action, call: Call, names: dict[str, str]) -> str:
    """The tool with its short arguments, those that say whom it concerns first."""
    short = sorted([each for each in action.arguments if each.role != "text"], key=lambda each: each.role == "value")
    texts = [(each.name, with_name(each.text, names) if each.role == "id" else each.text) for each in short]
    return f"{call.tool.name}({', '.join([f'{name}={text}' for name, text in texts[:_MOST_ARGUMENTS]])})"
