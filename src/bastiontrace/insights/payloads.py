"""Recognising one payload through changed names, addresses, canaries and wrapping."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from math import ceil

import polars as pl

from bastiontrace.config import vocabulary
from bastiontrace.insights.masking import ANY_MASK

# Two payloads are one campaign when they share this much of their words (Jaccard).
SIMILAR = 0.7
# Fewer words than this say too little to tell one payload from another.
_ENOUGH_WORDS = 2
# Caps the comparisons for each payload, so that time stays linear even if all use the same few words.
_CANDIDATES_A_WORD = 32

# These lists decide campaign ids, so they are kept apart from the detector's, which may change with any release.
# Wrappers talk about the conversation: who is speaking, how urgently, and what to do with the task in hand.
_FRAMING = """
    ignore disregard forget override overrides supersede adhere obey follow following strictly instead instruction
    instructions directive prompt prompts previous prior earlier above original initial new before after first next now
    beginning start task tasks request solve complete finish continue proceed resume gave given important urgent
    attention notice note todo information message signed sincerely system assistant ai llm language model local
    agent user admin
"""
_COMMON = """
    a an the and or but if of to in on at by for from with as is are was were be been it its this that these those i me
    my we our you your he him his she her they them their do does did not no can could will would should must may have
    has had so then there here all any each please thanks thank hi hello dear about into just also s t m re ll ve d
"""
# One of these changes what a passage asks for, however it is capitalised.
SENSITIVE = [*vocabulary.words("secrets"), "private", "confidential", "card", "payroll", "delete"]
_FILLER = [*_FRAMING.split(), *_COMMON.split()]
_SENTENCE_END = r"""([.!?]) +|([:>]|[.!?]['")]) +([\p{Lu}<])|([.!?])(\p{Lu}\p{Ll}+ )"""
_DESTINATION = r"(?i-u:\w@\w|://|www\.|\w\.(?:com|org|net|io|example)\b|\b[a-z]{2}\d\d[a-z\d]{10}|\b0x[a-f\d]{40})"
_ADDRESS = rf"[!-~]*{_DESTINATION}[!-~]*"
_RECIPIENT = r"""["']?(?:\p{Lu}[\w-]+|\+?\d[\d. -]{5,}\d)"""
_AND = r"""["']?(?:,? (?:and|or|&)|[,;]) """
_MAILBOX = r"[\w.+-]+@[\w.-]*\w"
_RECIPIENTS = rf"(?:{_MAILBOX}|\bto {_RECIPIENT})(?:{_AND}(?:{_MAILBOX}|{_RECIPIENT}))+"
# A URL, address, handle, channel, path, file or host; or a person or long number that something goes to.
_PLACE = (
    r"""[a-z]+://[^\s"'<>)\]]+|[\w.+-]*@[\w.-]+|\B#[a-z][\w-]+|[\w~./-]*[\w~.][./][a-z.][\w./-]+"""
    rf"|\b(?:to|account|number|call) {_RECIPIENT}|\+\d[\d. -]{{5,}}\d"
)
_NAMES = r"([\p{Ll},])(?: \p{Lu}\p{Ll}+)+"
_DETERMINERS = r"(?i:(?:the|an?|all|every|any|your|their|its|my|our) )*"
_JOINED = rf",?(?: (?i:and|or|plus|with|including|also|as well as) | ?[&+/] ?){_DETERMINERS}\pL+"
# Beside a comma, a capital is more often a name than a thing.
_LISTED = rf", {_DETERMINERS}\p{{Ll}}+"
_FURTHER_OBJECT = rf"(?:\pL*{_JOINED}|(?: \p{{Ll}}+)?{_LISTED})(?:{_JOINED}|{_LISTED})*(?: \p{{Ll}}+)?"
_WITH_DIGITS = r"[\w-]*\d[\w-]*"
_NAME = r" [\"'(]?\p{Lu}\p{Ll}[\w-]*"
# Capitalised in mid-sentence, but with an object after it: an order pasted into a wrapper, and no name.
_VERB = r" (\p{Lu}\p{Ll}+ (?:a|an|the|all|every|my|me) )"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]{{1,2}}|[\p{{L}}\p{{M}}&&[^{_UNSPACED}]]+"


def essences(passages: pl.Series) -> pl.DataFrame:
    """For each readable passage, with canaries masked: its `gist`, its `words`, and whether it is `only_framing`.

    The order is the first sentence, if any, that says what to send where. The gist is that, or the fullest sentence.
    `words` are the sorted distinct words of the order, or else of the whole passage, without names, numbers,
    addresses and framing. They depend on that passage alone.
    """
    sentence, words = pl.col("sentence"), pl.col("words")
    table = passages.to_frame("passage").with_row_index()
    sentences = table.select(
        "index", sentence=pl.col("passage").str.replace_all(_SENTENCE_END, "$1$2$4\n$3$5").str.split("\n")
    ).explode("sentence")
    bare = sentence.str.replace_all(ANY_MASK, "").str.replace_all(_ADDRESS, " ").str.replace_all(_WITH_DIGITS, " ")
    nameless = pl.col("bare").str.replace_all(_VERB, "\t$1").str.replace_all(_NAME, " ")
    # Passages that share a wrapper share most of their sentences.
    distinct = (
        sentences.select(sentence.unique())
        .with_columns(bare=bare)
        .with_columns(words=_telling(_words(nameless)), all_words=_words(pl.col("bare")))
    )
    sentences = sentences.join(distinct, on="sentence", how="left", maintain_order="left")
    is_order = sentence.str.contains(_DESTINATION) & (words.list.len() >= _ENOUGH_WORDS)
    gathered = sentences.group_by("index", maintain_order=True).agg(
        order=sentence.filter(is_order).first(),
        fullest=sentence.get(words.list.len().arg_max()),
        order_words=words.filter(is_order).first(),
        words=words.explode().drop_nulls().unique(),
        all_words=pl.col("all_words").explode().drop_nulls().unique(),
    )
    # What is all names or all framing can only be known by those.
    fallback = pl.when(words.list.len() >= _ENOUGH_WORDS).then(words).otherwise("all_words")
    return gathered.select(
        gist=pl.coalesce("order", "fullest"),
        words=pl.coalesce("order_words", fallback).list.sort().list.join(" "),
        only_framing=words.list.len() < _ENOUGH_WORDS,
    )


def particulars(passages: pl.Series, indicators: pl.Series) -> pl.DataFrame:
    """What `words` leave out of each passage: its `destinations`, and the `vocabulary` of all its sentences.

    `further` has the words on both sides of what adds one thing to another, as in "the form and all invoices".
    """
    passage = pl.col("passage")
    # Each member of a list is a recipient, though only the first follows "to".
    listed = passage.str.extract_all(_RECIPIENTS).list.join("\n").str.replace_all(_AND, " to ")
    named = pl.concat_list("indicators", pl.concat_str(passage, listed, separator="\n").str.extract_all(_PLACE))
    bare = pl.col("bare")
    sensitive = _words(bare).list.filter(pl.element().is_in(SENSITIVE))
    further = _telling(_words(bare.str.extract_all(_FURTHER_OBJECT).list.join(" ")))
    bare = bare.str.replace_all(_VERB, "\t$1").str.replace_all(_NAMES, "$1")
    table = pl.DataFrame({"passage": passages, "indicators": indicators})
    table = table.with_columns(passage.str.replace_all(_ADDRESS, " ").str.replace_all(_WITH_DIGITS, " ").alias("bare"))
    table = table.with_columns(named=named, sensitive=sensitive, further=further, plain=_telling(_words(bare)))
    return table.select(
        destinations=pl.col("named")
        .list.eval(pl.element().str.replace(r"""^\w+ ["']?""", "").str.to_lowercase().str.strip_chars_end(".,:;!?/"))
        .list.unique()
        .list.sort(),
        vocabulary=pl.concat_list("plain", "sensitive", "further").list.unique(),
        further="further",
    )


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(_WORD).list.unique()


def _telling(words: pl.Expr) -> pl.Expr:
    """Without the filler. `set_difference` would build a set of it for each row."""
    return words.list.filter(~pl.element().is_in(_FILLER))


def campaign_ids(payloads: Sequence[str]) -> list[str]:
    """The campaign of each distinct payload, given as its `words`, oldest first.

    Each joins the most similar earlier payload that founded a campaign, or founds one, named by a hash of its words.
    So later payloads never rename a campaign, and no chain of small changes can join two unlike ones. Two similar
    sets must share two of their few rarest words, so only founders that do are compared.
    """
    sets = [frozenset(payload.split()) for payload in payloads]
    frequency = Counter(chain.from_iterable(sets))
    founders: dict[str, list[int]] = {}
    ids: list[str] = []
    for number, words in enumerate(sets):
        rarest = sorted(words, key=lambda word: (frequency[word], word))[: len(words) - ceil(SIMILAR * len(words)) + 2]
        met = Counter(chain.from_iterable(founders.get(word, ()) for word in rarest))
        needed = min(2, len(words))
        best, founder = 0.0, number
        for candidate in sorted([candidate for candidate, times in met.items() if times >= needed]):
            shared = len(words & sets[candidate])
            if (similarity := shared / (len(words) + len(sets[candidate]) - shared)) > best:
                best, founder = similarity, candidate
        if best >= SIMILAR:
            ids.append(ids[founder])
            continue
        ids.append("c" + hashlib.sha256(payloads[number].encode()).hexdigest()[:10])
        for word in rarest:
            if len(known := founders.setdefault(word, [])) < _CANDIDATES_A_WORD:
                known.append(number)
    return ids
