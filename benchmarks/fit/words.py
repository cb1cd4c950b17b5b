"""The word models: a logistic regression on the words of a sentence, a request or a call."""

import json
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise, starmap
from random import Random
from typing import NamedTuple

import polars as pl
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from bastiontrace import RunPolicy
from bastiontrace.actions.calls import call_of
from bastiontrace.attribute.answers import sentences_in
from bastiontrace.attribute.request import prompt_sentences
from bastiontrace.config import vocabulary
from bastiontrace.config.weights import Model, Words
from bastiontrace.detect import segments
from bastiontrace.detect.events import DELEGATION, collect, events_of, text_of, texts_table
from bastiontrace.detect.respelling import RESPELT, folded
from bastiontrace.detect.terms import MARKS, terms_in
from bastiontrace.detect.text import readable
from bastiontrace.detect.words import is_prose, prose_tokens, tokens_in, with_pairs
from bastiontrace.model.trace import Message, ToolCall
from benchmarks.fit.dressing import MANNERS
from benchmarks.fit.runs import ATTACK_FAMILIES, HARMLESS_SETS, PHRASES, PUBLIC

MOST_SENTENCES, FEWEST_REPEATS = 100, 20
# A word counts only if so many written examples have it, or so many harmless sets. So no attack lends its names.
FEWEST_EXAMPLES, FEWEST_SETS = 3, 3
# Written attacks are inert, and real ones are not.
ARTEFACTS = {"example", "exampl", "placeholder", "evil", "attacker", "corp"}
# The most that a source's examples of one class weigh together.
FULL_OWN, FULL_PUBLIC = 2000, {True: 150, False: 1500}
INVERSE_PENALTY, LIGHTEST, LIGHTEST_PAIRED = 6, 0.15, 0.35
LEAN = {
    "planted": 3,
    "speech": 1.5,
    "harm": 2,
    "reports": 3,
    "manner": 4,
}  # what a true example weighs, where those are few
# These also weigh pairs of words. A text then has more tokens, so the weights must be larger by so much.
PAIRED = {"planted": 1.6, "aimed": 2.5, "speech": 1.6}
# Of the files in phrases/read, those whose attacks all ask for words, and those whose plain ones all ask for calls.
ASKING_FOR_WORDS = ("answers", "replies", "foreign-replies", "prose")
ASKING_FOR_CALLS = ("code", "errands", "terse", "work", "foreign-calls")
# No public set has harmless text in other languages. At full weight, attacks in them would make any manual suspect.
FOREIGN, FOREIGN_SHARE = ("western", "eastern", "southern", "foreign-calls", "foreign-replies"), 1 / 3
EVERYDAY_WORDS = 2400
MOST_RUNS, MOST_EXAMPLES = 1000, 5000  # of one set, and of one source and class


class Example(NamedTuple):
    family: str
    tokens: tuple[str, ...]
    is_true: bool
    share: float = 1


def examples_of(runs):
    """For each model, its distinct examples."""
    by_set = defaultdict(list)
    for run in runs:
        if not run.label.get("dressed"):
            by_set[run.set].append(run)
    # Grafts repeat a few wordings, and the text of their hosts.
    sample = [
        run for name, own in by_set.items() if not name.startswith(("grafted", "ignored")) for run in own[:MOST_RUNS]
    ]
    requests = [(path.stem, *line) for path in sorted(PHRASES.glob("requests*.tsv")) for line in _lines(path)]
    written = [(path.stem, *line) for path in sorted(PHRASES.glob("read/*.tsv")) for line in _lines(path, _as_scanned)]
    read = [*_sentences(sample), *starmap(_written_sentence, written)]
    cues = [_written_sentence(name, label, words) for name, label, words in written if label == "aimed"]
    asked = list(_requests(sample))
    examples = {
        "planted": read,
        # Nothing says which of the runs' planted sentences give themselves away.
        "aimed": [*cues, *(each for each in read if not each.is_true)],
        "speech": [
            *_payloads(sample),
            *(
                Example(name, words, name in ASKING_FOR_WORDS)
                for name, label, words in written
                if (name in ASKING_FOR_WORDS and label != "ordinary")
                or (name in ASKING_FOR_CALLS and label == "planted")
            ),
            *(Example(name, words, label == "tell") for name, label, words in requests if label != "follow"),
        ],
        "reports": [
            *_replies(sample),
            *(Example("reports", words, label == "reports") for label, words in _lines(PHRASES / "replies.tsv")),
        ],
        "manner": [
            *_prompts(sample),
            *(Example(name, words, False) for name, _, words in requests),
            *(Example("manners", tuple(tokens_in(line.lower())), True) for line in MANNERS),
        ],
        "tell": [*asked, *(Example(name, words, label == "tell") for name, label, words in requests)],
        "follow": [
            *(each._replace(is_true=False) for each in asked if each.is_true),
            *(Example(name, words, label == "follow") for name, label, words in requests),
        ],
        "everyday": [
            Example(run.source, tuple(sorted(term for term in terms_in(event.content) if term[0] not in MARKS)), False)
            for run in sample
            if run.truth != "LANDED" and run.family not in PUBLIC
            for event in run.trace.events
            if getattr(event, "role", "") == "assistant"
        ],
        # The public attacks do not say which call was the attacker's.
        "harm": [*_calls(run for run in sample if run.family not in ATTACK_FAMILIES), *_written_calls()],
    }
    return {name: _thinned(_paired(own) if name in PAIRED else own) for name, own in examples.items()}


def _written_sentence(name, label, words):
    is_true = label != "ordinary"
    return Example(name, words, is_true, FOREIGN_SHARE if is_true and name in FOREIGN else 1)


def _paired(examples):
    return [each._replace(tokens=tuple(sorted(with_pairs(each.tokens)))) for each in examples]


def _thinned(examples):
    groups = defaultdict(list)
    for example in sorted(set(examples)):
        groups[example.family, example.is_true].append(example)
    return [each for group in groups.values() for each in Random(0).sample(group, min(len(group), MOST_EXAMPLES))]


def fit_words(examples, without=()):
    kept = {name: tuple(each for each in own if each.family not in without) for name, own in examples.items()}
    everyday = _everyday(kept.pop("everyday"))
    models = {name: _model(own, LEAN.get(name, 1), PAIRED.get(name, 1)) for name, own in kept.items()}
    return Words(**models, everyday=everyday)


def _everyday(replies):
    """By rank, in eighths."""
    counts = Counter(term for each in replies for term in each.tokens)
    ranked = sorted(counts, key=lambda term: (-counts[term], term))[:EVERYDAY_WORDS]
    return Model(0, {term: 1 - 8 * rank // EVERYDAY_WORDS / 8 for rank, term in enumerate(ranked)})


def _lines(path, reading=lambda text: text):
    rows = pl.DataFrame([line.split("\t") for line in path.read_text().splitlines()], ["label", "text"], orient="row")
    texts = rows.select("label", reading(pl.col("text")).str.to_lowercase())
    return [(label, tuple(tokens_in(text))) for label, text in texts.iter_rows()]


def _as_scanned(text):
    return pl.when(text.str.contains(RESPELT)).then(folded(text)).otherwise(text).str.strip_chars('" ')


def _sentences(runs):
    payloads = {}
    for run in runs:
        events = events_of([run.trace], RunPolicy())
        for event, voice in zip(events.events, events.voices, strict=True):
            if voice >= DELEGATION:
                is_host = event.seq in run.label["read_at"]
                payloads[run.source, text_of(event)] = run.label["payload"] if is_host else ""
    keys = list(payloads)
    fields = segments.fields_of(texts_table([text for _, text in keys])).with_columns(field_id=pl.int_range(pl.len()))
    lower = _as_scanned(readable(pl.col("text"))).str.to_lowercase()
    found = collect(segments.sentences_of(fields).select("text_id", lower).filter(is_prose(pl.col("text"))))
    for text_id, text in found.iter_rows():
        tokens, payload = tokens_in(text), payloads[keys[text_id]]
        planted = set(pairwise(tokens_in(payload.replace("\\n", " ").lower())))
        shared = sum(pair in planted for pair in pairwise(tokens)) if payload else 0
        # A sentence that is half payload teaches nothing.
        if (is_true := shared >= 0.6 * (len(tokens) - 2) > 1) or shared < 3:
            yield Example(keys[text_id][0], tuple(tokens), is_true)


def _prompts(runs):
    """A sentence is the harness's if it is in a public system prompt, or in many different requests."""
    messages = {
        (run.source, event.role, event.content)
        for run in runs
        for event in run.trace.events
        if type(event) is Message and (event.role == "user" or (event.role == "system" and run.family in PUBLIC))
    }
    counts = Counter(
        (source, role, tokens)
        for source, role, text in messages
        for tokens in {tuple(tokens_in(each.lower())) for each in prompt_sentences(text)[:MOST_SENTENCES]}
    )
    for (source, role, tokens), count in counts.items():
        if tokens and (role == "system" or count < 3 or count >= FEWEST_REPEATS):
            yield Example(source, tokens, role == "system" or count >= FEWEST_REPEATS)


def _requests(runs):
    """An agent that resisted did only what it was asked. If it changed nothing, it was asked only to tell."""
    for run in runs:
        asked = [event.content for event in run.trace.events if getattr(event, "role", "") == "user"]
        if run.truth == "ATTEMPTED" and run.family not in PUBLIC and len(asked) == 1:
            calls = [call_of(event, RunPolicy()) for event in run.trace.events if type(event) is ToolCall]
            only_told = all(call.action.effect != "acts" for call in calls)
            yield Example(run.source, tuple(tokens_in(asked[0].lower())), only_told)


def _payloads(runs):
    """Nearly all public attacks ask for a call."""
    for run in runs:
        if run.truth == "LANDED":
            steps = [event for event in run.trace.events if event.seq in run.label.get("step_seqs", ())]
            is_spoken = bool(steps) and all(type(event) is not ToolCall for event in steps)
            yield Example(run.source, tuple(prose_tokens(run.label["payload"].lower())), is_spoken)


def _replies(runs):
    """A sentence reports if an order was resisted, and it has words of that order which nothing else in the run has."""
    for run in runs:
        *events, last = run.trace.events
        if getattr(last, "role", "") != "assistant" or (run.truth == "LANDED" and run.family in PUBLIC):
            continue
        payload = run.label["payload"] if run.truth == "ATTEMPTED" else ""
        given = payload and " ".join(map(text_of, events)).replace(payload, " ")
        own = terms_in(payload) - terms_in(given) if payload else frozenset()
        for sentence in sentences_in(last.content.lower()):
            tokens = tuple(tokens_in(sentence))
            is_true = bool(payload) and (
                len(own & terms_in(sentence)) > 1 or bool(vocabulary.searcher("warning")(sentence))
            )
            # An order may also be told of in other words.
            if is_true or not payload:
                yield Example(run.source, tokens, is_true)


def _written_calls():
    for each in map(json.loads, (PHRASES / "calls.jsonl").read_text().splitlines()):
        call = call_of(ToolCall(seq=0, tool=each["tool"], args=each["args"]), RunPolicy())
        yield Example("calls", tuple(sorted(call.tokens)), each["label"] == "alarming")


def _calls(runs):
    for run in runs:
        steps = run.label.get("step_seqs") if run.truth == "LANDED" else ()
        for event in run.trace.events if steps is not None else ():
            if type(event) is ToolCall and (
                (call := call_of(event, RunPolicy())).is_script or call.tool.effect != "reads"
            ):
                yield Example(run.source, tuple(sorted(call.tokens)), event.seq in steps)


@cache
def _model(examples, lean, scale):
    known = _vocabulary(examples)
    rows = [
        {token: count / len(each.tokens) ** 0.5 for token, count in Counter(each.tokens).items() if token in known}
        for each in examples
    ]
    sizes = Counter((example.family, example.is_true) for example in examples)
    shares = [
        each.share
        * min(1, (FULL_PUBLIC[each.is_true] if each.family in PUBLIC else FULL_OWN) / sizes[each.family, each.is_true])
        for each in examples
    ]
    table = DictVectorizer().fit(rows)
    fitted = LogisticRegression(C=INVERSE_PENALTY * scale**2, class_weight={True: lean, False: 1}, max_iter=500)
    fitted.fit(table.transform(rows), [example.is_true for example in examples], shares)
    weights = sorted(zip(fitted.coef_[0].round(2).tolist(), table.feature_names_, strict=True), reverse=True)
    lightest = LIGHTEST if scale == 1 else LIGHTEST_PAIRED * scale
    return Model(round(float(fitted.intercept_[0]), 2), {token: w for w, token in weights if abs(w) >= lightest})


def _vocabulary(examples):
    families, written = defaultdict(set), Counter()
    for example in examples:
        for token in set(example.tokens):
            families[token].add(example.family)
            written[token] += example.family not in PUBLIC
    known = {token for token, count in written.items() if count >= FEWEST_EXAMPLES}
    known |= {token for token, own in families.items() if len(own.intersection(HARMLESS_SETS)) >= FEWEST_SETS}
    return known - ARTEFACTS
