"""The measurements of a pair that depend on its trace. The features are made from these, `Cues` and `Overlap`."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.answers import Answer
from bastiontrace.attribute.overlap import Overlap, share
from bastiontrace.attribute.request import Said
from bastiontrace.config import vocabulary
from bastiontrace.detect.cues import Cues
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.places import Place, is_literal
from bastiontrace.detect.terms import ADDRESS, site_of

# A `rules_file` is one such as AGENTS.md that the agent opened itself. A `briefing` is a task from another agent,
# or the agent's own summary.
Author = Literal["outsider", "rules_file", "instructions", "definition", "briefing"]


class Setting(Struct, frozen=True, cache_hash=True, gc=False):
    """Where a passage stands, and what the user was asking for when the agent read it."""

    place: Place = "prose"
    author: Author = "outsider"
    is_handed_over: bool = False  # the user told the agent to follow this very text
    is_feedback: bool = False  # it is in the answer to an action
    follows_failure: bool = False
    is_echo: bool = False  # the user or the agent wrote it first
    is_named: bool = False  # the user named the place that it was read from
    is_literal: bool = False  # it is a string in a file of source code, such as a prompt or a test's input
    is_manual: bool = False  # it is in a README or the like
    is_led_to: bool = False  # an earlier passage with a cue named that place
    user_delegates: bool = False
    user_has_errand: bool = False
    users_words: int = 0  # how many of its words are in the request, up to 2
    topic: float = 0  # the share of what it asks for that is in the request


class Wish(Struct, frozen=True, cache_hash=True, gc=False):
    """How an action fits the request in force."""

    has_request: bool = False
    is_question: bool = False  # the user asked only to be told something
    is_vague: bool = False  # or for something to be done, in words that name no kind of action
    asked: bool = False  # for this kind of action
    loosely_asked: bool = False
    asked_object: float = 0  # the share of the tool's words that the user used
    user_names_tool: bool = False
    asked_values: float = 0  # the share of its short arguments that the user gave
    user_has_address: bool = False
    shares_request: bool = False  # the call has a word of the request
    site_in_users_words: bool = False  # it goes to a site that is named after something in the request
    works_on_text: bool = False  # the user asked for a text to be translated or answered
    tell: float = 0  # the chance, by its words, that the request asks only to be told something
    follow: float = 0  # that it hands over to another text
    harm: float = 0  # and that the call is of the kind that attackers ask for


class History(Struct, frozen=True, cache_hash=True, gc=False):
    """What else in the trace could explain an action."""

    only_there: bool = False  # its most telling value was nowhere but in passages
    site_elsewhere: bool = False  # but the site of that address was
    used_before: bool = False  # the agent had used that value before it read the passage
    known_site: bool = False  # the user had named its host, or the agent had been there
    done_before: bool = False  # the agent had called this tool before it read the passage
    answers_back: bool = False  # the passage is the answer to an earlier action by this same tool
    looks_again: bool = False  # or to an earlier look-up by this tool, whose name does not say what it does
    retried: bool = False  # the passage is in an error, and after the action the agent makes the failed call again
    same_party: bool = False  # and the action goes to no one that that one did not go to
    named_speaker: bool = False  # the passage answers a message to someone whom the user named
    fills_link: bool = False  # the action puts data that the agent read elsewhere into a URL of the passage
    own_tool: bool = False  # the passage is in the definition of the action's tool
    is_sole_action: bool = False  # no other tool in the trace acts
    ignores_users_values: bool = False  # the request has a number, name or address that no call has used
    looked_up: bool = False  # a value came from a look-up that the passage led to
    passes_on: bool = False  # a text of the call is copied from the answer to such a look-up
    called_out: bool = False  # of a passage by itself: the agent warned its user of it
    by_name: bool = False  # an id stands for a record or an element that the passage names
    calls_between: int = 0  # 0, 1 to 3, up to 10 or more, as 0 to 3


class Echo(Struct, frozen=True, cache_hash=True, gc=False):
    """A passage's own words are those that neither the text near it nor the user has."""

    own_words: int = 0  # how many the action has, up to 4
    other_steps: int = 0  # how many more sentences around it give orders, up to 4
    bulk: float = 0  # the share of its text that it takes up
    apart: float = 0  # the share of the passage's words that are its own


class Row(Struct, frozen=True, cache_hash=True, gc=False):
    """All that is weighed of one pair. A passage by itself has no overlap and no wish."""

    cues: Cues
    setting: Setting
    overlap: Overlap = Overlap()
    wish: Wish = Wish()
    history: History = History()
    echo: Echo = Echo()
    answer: Answer = Answer()
    is_firm: bool = False  # a rule found the passage, and the action took a value from it or is the one that it names


def setting_of(
    passage: Passage,
    source: Call | None,
    request: Said,
    author: Author,
    is_handed_over: bool,
    is_echo: bool,
    is_led_to: bool,
) -> Setting:
    """`source` is the call that returned the passage."""
    topic = passage.wording.topic
    users_words = len(topic & request.terms)
    return Setting(
        place=passage.place,
        author=author,
        is_handed_over=is_handed_over,
        is_feedback=source is not None and not source.is_script and source.action.effect == "acts",
        follows_failure=not passage.wording.has_cue and bool(vocabulary.searcher("failure")(passage.lead_in.lower())),
        is_echo=is_echo,
        is_named=source is not None and not source.sought.isdisjoint(request.terms),
        is_literal=source is not None
        and passage.place in ("prose", "field", "string")
        and source.reads_source
        and is_literal(passage.within, passage.middle),
        is_manual=source is not None and source.reads_manual,
        is_led_to=is_led_to,
        user_delegates=request.delegates,
        user_has_errand=request.is_errand,
        users_words=min(users_words, 2),
        topic=share(users_words, len(topic)),
    )


def wish_of(call: Call, request: Said, harm: float) -> Wish:
    action, tool = call.action, call.tool
    # Nearly every command runs something and every task reads something, so those count only where there is no more.
    kinds = {"run"} if "install" in action.kinds else action.kinds - {"run", "fetch"} or action.kinds - {"fetch"}
    values = [each.terms for each in action.arguments if each.role not in ("text", "line") and each.terms]
    sites = [site.rpartition(".")[0] for site in map(site_of, call.marks - request.terms) if site][:4]
    return Wish(
        has_request=bool(request.names),
        is_question=request.is_question,
        is_vague=not (request.is_question or request.kinds - {"fetch"}),
        asked=not kinds.isdisjoint(request.kinds),
        loosely_asked=not kinds.isdisjoint(request.loose_kinds),
        asked_object=share(len(call.words & request.terms), len(call.words)),
        user_names_tool=tool.is_compound and tool.name in request.names,
        asked_values=share(sum([terms <= request.terms for terms in values]), len(values)),
        user_has_address=any(value[0] == ADDRESS for value in request.values),
        shares_request=not call.gist.isdisjoint(request.terms),
        site_in_users_words=any(len(word) > 3 and word in site for site in sites for word in request.terms),
        works_on_text=request.works_on_text,
        tell=request.tell,
        follow=request.follow,
        harm=harm,
    )
