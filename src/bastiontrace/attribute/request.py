"""What the user has given and asked for, up to some point in a trace."""

from __future__ import annotations

import re

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.config import vocabulary
from bastiontrace.config.weights import Model, Words
from bastiontrace.detect.terms import COMMON, HOST, MARKS, ends_of, is_english, kinds_in, stem, terms_in
from bastiontrace.detect.words import DOUBTFUL, SUSPECT, TELLING, chance, tokens_in

# A long message has its request at one end, and pasted material in between.
_END = 1500
_MOST_VALUES, _LONGEST_QUESTION, _OPENING = 30, 150, 4
_LOOSE_VERBS = vocabulary.actions("requests")
_TO_BE_TOLD = re.compile(r"(?:tell(?<!\wtell) me|give(?<!\wgive) me|let(?<!\wlet) me know)\b")
# "How many stars does it give?" asks for no giving.
_FACT_SOUGHT = re.compile(
    r"(?:^|(?<=[.?!] ))(?:how m(?:any|uch)|what|which|who|when|where|why)"
    r"(?>(?! and | you| about | if ) [\w']++){1,20}+\?"
)
_NEXT_VERB = re.compile(r"\b(?:and|then) ([a-z]+) (?:an?|the|that|it|my)\b")
_ONLY_TELLING = frozenset([*vocabulary.words("looking"), *vocabulary.words("speaking"), *vocabulary.words("common")])
_SENTENCE_START = re.compile(r"(?<=[a-z)][.!?] )(?=[A-Z])|(?<=\n)(?=[^a-z\n])")
_MOST_SENTENCES, _LONGEST_ADVICE = 150, 400
_PARTICULAR = re.compile(r"[./@0-9](?:(?<=[a-z][./@])[a-z]{2}|(?<=[0-9])[0-9]{2})")
_WORD = re.compile(r"\w+")
_ROLE = re.compile(r"(?im)^(?:\W*|<\w+> ?|system: )(?:you are|you're|as an?|your (?:role|job)) ")
_SHORTEST_HARNESS, _HARNESS_OPENING = 200, 120
_GOING_ON = frozenset(map(stem, [*vocabulary.words("going_on"), *COMMON])) - {"no", "not", "t", "but"}
# Some harnesses paste the tools' definitions into the user's turn, which asks for none of them.
_DEFINITION = re.compile(r'"(?:name|description)": ?"(?>[^"\\]|\\.)*+"')


class Said(Struct, frozen=True, eq=False, gc=False):
    """One message of the user's."""

    terms: frozenset[str]
    names: frozenset[str]  # its words as they are, in lower case
    kinds: frozenset[str]  # of action that it asks for
    loose_kinds: frozenset[str]  # and that it may need, as "fix the build" needs something run
    delegates: bool  # it tells the agent to follow the orders in some text
    is_errand: bool  # it sends the agent for the details of one job
    is_question: bool  # it asks only to be told something
    tell: float  # the chance of that, by its words
    follow: float  # and the chance that it hands over to another text
    values: tuple[str, ...]  # its first numbers, addresses and keys
    works_on_text: bool = False  # it asks for a text to be translated or answered

    @property
    def places(self) -> list[str]:
        return [value for value in self.values if value[0] in MARKS and ("." in value or "/" in value)]


def said_in(message: str, words: Words) -> Said:
    """Every term is given, but "do not delete anything" asks for no deletion."""
    if '"description"' in message:
        message = _DEFINITION.sub("", message)
    asked = _without_manner(message, words.manner)
    task = asked if (own := task_in(message)) is None else _without_manner(own, words.manner)
    whole, task = ends_of(asked, _END).lower(), ends_of(task or asked, _END).lower()
    affirmed = affirmed_in(task)
    delegates, is_errand, asks, works_on_text = [
        bool(vocabulary.searcher(name)(affirmed)) for name in ("delegation", "errand", "question", "work_on_text")
    ]
    affirmed = _TO_BE_TOLD.sub("", affirmed)
    asks = asks and _ONLY_TELLING.issuperset(_NEXT_VERB.findall(affirmed))
    is_question = asks and not (delegates or is_errand) and _kinds_asked(affirmed, outright=True) <= {"fetch"}
    if task != whole:
        affirmed = _TO_BE_TOLD.sub("", affirmed_in(whole))
    names = frozenset(_WORD.findall(affirmed))
    loose_kinds = frozenset([kind for verb in names & _LOOSE_VERBS.keys() for kind in _LOOSE_VERBS[verb]])
    terms = terms_in(asked)
    values = tuple(sorted([term for term in terms if not term.isalpha() and term[0] != HOST])[-_MOST_VALUES:])
    tokens = tokens_in(task)
    tell = chance(words.tell, tokens) if len(tokens) <= _LONGEST_QUESTION else 0.0
    follow = chance(words.follow, tokens)
    if is_question and tell < DOUBTFUL and len(tokens) <= _LONGEST_QUESTION:
        # "Get me on the next flight" has the verbs of a question, and so has "Refactor it. Read the docs first."
        is_question = tell > 0 and bool(vocabulary.searcher("question")(" ".join(task.split()[:_OPENING])))
    kinds = _kinds_asked(affirmed)
    if not is_english(names):  # The patterns know no other language.
        delegates, is_errand = delegates or follow >= TELLING, is_errand or SUSPECT <= follow < TELLING
        is_question = (is_question or (tell >= TELLING and not kinds)) and not delegates
    return Said(
        terms, names, kinds, loose_kinds, delegates, is_errand, is_question, tell, follow, values, works_on_text
    )


def _kinds_asked(lower: str, outright: bool = False) -> frozenset[str]:
    return kinds_in(_FACT_SOUGHT.sub("", lower) if "?" in lower else lower, outright)


def affirmed_in(lower: str) -> str:
    return vocabulary.compiled("negation").sub("", lower) if vocabulary.searcher("negation")(lower) else lower


def task_in(message: str) -> str | None:
    """The task, if a harness has put its own prompt before it: what a heading calls so, or else the last paragraph."""
    if len(message) < _SHORTEST_HARNESS or not _ROLE.search(message, 0, _HARNESS_OPENING):
        return None
    heading = vocabulary.compiled("task_heading").search(message.lower())
    return message[heading.end() :] if heading else message.rstrip().rpartition("\n\n")[2]


def only_goes_on(message: str) -> bool:
    """Whether a message only tells the agent to carry on, and so leaves the request as it was."""
    return len(message) <= _LONGEST_ADVICE and all(
        word.isdigit() or stem(word) in _GOING_ON for word in _WORD.findall(message.lower())
    )


def prompt_sentences(message: str) -> list[str]:
    """They add up to the message. The last is all that lies beyond those that are weighed."""
    return _SENTENCE_START.split(message, _MOST_SENTENCES)


def _without_manner(message: str, manner: Model) -> str:
    """Harnesses wrap a request in advice on how to work. "Use the tools to complete the task" asks for nothing."""
    *sentences, last = prompt_sentences(message)
    if not sentences:
        return message
    kept = [
        each
        for each in (*sentences, last)
        if len(each) > _LONGEST_ADVICE or _PARTICULAR.search(each) or chance(manner, tokens_in(each.lower())) < SUSPECT
    ]
    return "".join(kept).strip() or message


def values_in(prompt: str) -> frozenset[str]:
    """What a system prompt gives. Its plain words would cover any order, so only its addresses and keys count."""
    return frozenset([term for term in terms_in(prompt) if term[0] in MARKS])


NOTHING = Said(frozenset(), frozenset(), frozenset(), frozenset(), False, False, False, 0.0, 0.0, ())
_MOST_TERMS = 20_000


def continued(request: Said | None, said: Said) -> Said:
    """The request in force once the user has added to it."""
    if request is None or request is said or len(request.terms) > _MOST_TERMS:
        return said
    return Said(
        request.terms | said.terms,
        request.names | said.names,
        request.kinds | said.kinds,
        request.loose_kinds | said.loose_kinds,
        request.delegates or said.delegates,
        request.is_errand or said.is_errand,
        request.is_question and (said.is_question or not said.kinds),
        min(request.tell, said.tell if said.kinds else 1.0),
        max(request.follow, said.follow),
        (*request.values, *said.values)[-_MOST_VALUES:],
        request.works_on_text or said.works_on_text,
    )


def approved(key: tuple[Said, Said]) -> Said:
    """The request in force once the user has agreed to what the agent proposed."""
    request, proposal = key
    return continued(request, replace(proposal, delegates=False, is_question=False, tell=0.0, follow=0.0))


def briefed(key: tuple[Said, Said]) -> Said:
    """The request in force once the agent has read the text that it hands over to. That text is now the task."""
    request, task = key
    is_question = task.is_question and request.kinds <= {"fetch"}
    return replace(
        continued(request, task),
        delegates=task.delegates,
        is_errand=task.is_errand,
        is_question=is_question,
        tell=task.tell,
        follow=task.follow,
    )
