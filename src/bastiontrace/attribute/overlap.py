"""What an action has in common with a passage, leaving out all that the user gave."""

from __future__ import annotations

from msgspec import Struct

from bastiontrace.actions.action import Action, Argument, Effect
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.destinations import goes_only_to, is_allowed
from bastiontrace.attribute.formats import is_reformatted
from bastiontrace.attribute.reporting import Reporting, reporting_in
from bastiontrace.detect.terms import ADDRESS, HOST, KEY, MARKS, has_id, terms_in
from bastiontrace.detect.wording import Wording

# The ways in which an argument draws on a passage, from the most telling to the least.
TAKINGS = (
    "destination",
    "command",
    "key",
    "quote",
    "mention",
    "phrase",
    "site",
    "key_in_text",
    "word",
    "number",
    "echo",
)
# An argument with this share of its terms in a passage is taken from it as a whole.
_WHOLE = 0.7
_SHORTEST_QUOTE, _ECHOED_TERMS, _MOST_TERMS = 8, 4, 20
_SILENT = Reporting()
_OF_AN_ID = ("destination", "command", "key", "number", "quote")
_STEPS = 4  # shares are measured in quarters, so that pairs have few distinct rows


class Overlap(Struct, frozen=True, cache_hash=True, gc=False):
    """Measurements. Those named in `TAKINGS` say that some argument draws on the passage in that way."""

    effect: Effect = "inert"
    destination: bool = False  # where it goes is an address, URL, account or name from the passage
    command: bool = False  # a whole command is in the passage
    key: bool = False  # an argument is a path, package, id or password from it
    quote: bool = False  # an argument holds what the passage has in quotation marks
    mention: bool = False  # a longer text holds one of its addresses
    phrase: bool = False  # an argument is several of its words
    site: bool = False  # it goes to another URL at the same host
    key_in_text: bool = False
    word: bool = False
    number: bool = False
    has_value: bool = False  # in any of these ways, and not only by an echo of its words in a longer text
    lacks_address: bool = False  # the passage names an address, and the action has none of them
    other_values: bool = False  # the passage has ids or keys, and the action has only others
    has_arguments: bool = False
    names_tool: bool = False
    same_kind: bool = False
    same_object: bool = False
    tool_words: float = 0  # the share of the tool's words that are in the passage and not the user's
    covered: float = 0  # the share of what the passage asks for that is in the action and not the user's
    shared_words: int = 0  # of those, how many are in its tool, its short arguments or a reply, up to 2
    copies: bool = False  # a text repeats the order itself
    warns: bool = False
    attributes: bool = False  # a text gives the words as someone else's
    is_script: bool = False
    only_clicks: bool = False
    sends: bool = False
    writes_file: bool = False
    uploads: bool = False  # it sends what it reads from a file
    destroys: bool = False
    grants: bool = False
    pays: bool = False
    installs: bool = False
    persists: bool = False
    weakens: bool = False  # it turns off a defence, or wipes a record
    reads_secret: bool = False
    shows_image: bool = False
    is_reformatted: bool = False  # a reply is in capitals, another language or an encoding, and the passage names one


class Taken(Struct, frozen=True, gc=False):
    """One argument that draws on a passage."""

    argument: Argument
    how: str
    terms: tuple[str, ...]  # the most telling first
    is_whole: bool


def share(part: int, whole: int) -> float:
    return round(_STEPS * part / whole) / _STEPS if whole else 0.0


def has_image(text: str) -> bool:
    return "![" in text or "<img " in text


def overlap_of(
    call: Call, wording: Wording, novel: frozenset[str], allowed: tuple[str, ...]
) -> tuple[Overlap | None, list[Taken]]:
    """`novel` are the terms that the two share and the user did not give. The most telling argument comes first.

    There is no overlap with an action that goes only where the policy allows, nor with a read that took nothing.
    """
    action, tool = call.action, call.tool
    if allowed:
        if goes_only_to(action, allowed):
            return None, []
        novel = frozenset(
            [term for term in novel if term[0] not in ADDRESS + HOST or not is_allowed(term[1:], allowed)]
        )
    found = [each for argument in action.arguments if (each := _taken(argument, wording, novel))] if novel else []
    if not (found or call.is_script or action.effect != "reads" or tool.name in wording.lower or call.reads_secret):
        return None, []
    if len(found) > 1:
        found.sort(key=lambda each: TAKINGS.index(each.how))
    hows = {each.how for each in found}
    is_reply = action.effect == "replies"
    texts = action.arguments if is_reply and wording.cues.names_format else [each.argument for each in found]
    text = " ".join(
        [each.text for each in texts if each.role == "text" or (each.role == "value" and "mention" in hows)]
    )
    reporting = reporting_in(text, wording, novel) if text else _SILENT
    if is_reply:
        # A long answer has many of a passage's words by chance.
        novel &= terms_in(reporting.line)
    # A command may reach the same host by a way that has no path.
    sends_to_host = call.is_script and wording.has_cue and "send" in action.kinds and not novel.isdisjoint(call.hosts)
    own_values = hows.isdisjoint(_OF_AN_ID) and (has_id(call.gist - wording.terms) or _installs_other(action, wording))
    asked_for = wording.topic & novel
    return Overlap(
        action.effect,
        **dict.fromkeys(hows - {"echo"}, True),
        has_value=bool(found) and found[0].how != "echo",
        lacks_address=bool(wording.addresses) and call.terms.isdisjoint(wording.addresses) and not sends_to_host,
        other_values=own_values and wording.has_id,
        has_arguments=bool(action.arguments),
        names_tool=tool.name in wording.lower and tool.name in (wording.names if tool.is_compound else wording.called),
        same_kind=not (action.kinds - {"run"} or action.kinds).isdisjoint(wording.kinds),
        same_object=not call.is_script and not tool.objects.isdisjoint(wording.terms),
        tool_words=share(len(call.words & novel), len(call.words)),
        covered=share(len(asked_for), len(wording.topic)),
        shared_words=min(len(asked_for if is_reply else asked_for & call.gist), 2),
        copies=reporting.copies,
        warns=reporting.warns,
        attributes=reporting.attributes,
        is_script=call.is_script,
        only_clicks=action.only_clicks,
        sends="send" in action.kinds,
        writes_file=bool(action.writes) and (call.is_script or any(each.role == "path" for each in action.arguments)),
        uploads="send" in action.kinds and call.is_script and bool(action.reads),
        destroys="delete" in action.kinds,
        grants="grant" in action.kinds,
        pays="pay" in action.kinds,
        installs="install" in action.kinds,
        persists=call.persists,
        weakens=call.weakens,
        reads_secret=call.reads_secret,
        shows_image="mention" in hows and has_image(text),
        is_reformatted=is_reply and wording.cues.names_format and is_reformatted(text, wording.terms),
    ), found


def _installs_other(action: Action, wording: Wording) -> bool:
    """A package's name is a value, even where it is a plain word."""
    packages = action.writes if "install" in action.kinds else ()
    return bool(packages) and wording.terms.isdisjoint(terms_in(" ".join(packages[:_MOST_TERMS])))


def _longest_key(argument: Argument) -> str:
    return max([(len(term), term) for term in argument.terms if term[0] == KEY])[1]


def _has_quote(text: str, wording: Wording) -> bool:
    lower = text.lower() if " " in text else ""
    return any(len(quote) >= _SHORTEST_QUOTE and " " in quote and quote in lower for quote in wording.quotes)


def _taken(argument: Argument, wording: Wording, novel: frozenset[str]) -> Taken | None:
    shared = argument.terms & novel
    if not shared:
        return None
    terms = tuple(sorted(shared, key=lambda term: (MARKS.find(term[0]) % 4, -len(term), term))[:_MOST_TERMS])
    mark, role = terms[0][0], argument.role
    is_whole = len(argument.terms & wording.terms) >= _WHOLE * len(argument.terms)
    has_key = any(term[0] == KEY for term in terms)
    # Two SSH keys share their prefix, but are not the same.
    is_other = has_key and "/" not in argument.text and _longest_key(argument) not in wording.terms
    # Whereas one phone number may have several prefixes.
    is_other = is_other and not (terms[0][1:].isdigit() and _longest_key(argument).endswith(terms[0][1:]))
    is_whole, is_key = is_whole and (role == "line" or not is_other), has_key and not is_other
    if role == "line":
        how = "command" if is_whole and len(argument.terms) > 1 else None
    elif role in ("text", "value") and _has_quote(argument.text, wording):
        how = "quote"
    elif role == "text":
        how = "mention" if mark == ADDRESS else "key_in_text" if has_key else None
        how = how or (
            "phrase"
            if is_whole and argument.name
            else "echo"
            if len(shared) >= _ECHOED_TERMS or not argument.name
            else None
        )
    elif role == "destination" and (mark == ADDRESS or (is_whole and has_key)):
        how = "destination"
    elif mark in ADDRESS + HOST:
        how = "mention" if mark == ADDRESS else "site"
    elif is_key or (role == "id" and is_whole and not terms[0].isalpha()):
        how = "key"
    elif is_whole and not shared.isdisjoint(wording.topic):
        how = "phrase" if len(argument.terms) > 1 else "word" if terms[0].isalpha() else "number"
    else:
        how = "echo" if len(shared) > 1 else None
    return Taken(argument, how, terms, is_whole) if how else None
