"""Which passages the reviews and the control run cover."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.campaigns import ORDER, payloads
from bastiontrace.insights.groups import choices
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.payloads import SENSITIVE, SIMILAR, particulars
from bastiontrace.insights.reviews_file import Decision, Review, read_reviews
from bastiontrace.store.rewriting import NEEDED, rewritten
from bastiontrace.store.scanning import Rows, rows_of
from bastiontrace.store.triaged import Triaged

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

# How many words that the reviewed passages lack a passage may have, and how many of them outside its order.
# More could be an order of its own.
_NEW_WORDS, _NEW_WORDS_BESIDE = 2, 1
COLUMNS = ("run", "trace_id", "finding_id", "started_at", "injections", "canaries")


class Passages:
    """The passages of findings: `read` has a row for each time that one was read, and `texts` for each distinct text.

    In `read`, `row` is that of the finding, `place` is the passage's in its list, and `finding` is the id that a review
    knows the finding by.
    """

    def __init__(self, findings: pl.DataFrame) -> None:
        found = pl.col("injections").struct
        finding = pl.coalesce("finding_id", "trace_id")  # findings of format 1 have no id
        read = (
            findings.lazy()
            .select(COLUMNS)
            .with_row_index("row")
            .with_columns(finding=finding, place=pl.int_ranges(pl.col("injections").list.len()))
            .select("row", "run", "finding", "started_at", "place", "injections")
            .explode("place", "injections")
            .with_columns(found.field("seq", "start", "text", "decoded", "indicators", "confidence"), raw=ORDER)
            .drop("injections")
            .collect()
        )
        self.read = _imitations_as_written(read)
        self.runs = findings["run"].drop_nulls().unique().sort()
        canaries = Canaries.of(findings)
        named = (
            self.read.drop_nulls("raw")
            .group_by("raw")
            .agg(pl.len(), pl.col("started_at").min(), pl.col("indicators").explode().drop_nulls().unique())
        )
        texts = payloads(named, canaries).join(named.select("raw", "indicators", times="len"), on="raw")
        names = texts["indicators"].explode().drop_nulls().unique().to_list()
        masked = texts["indicators"].list.eval(pl.element().replace(names, canaries.mask_excerpts(names)))
        self.texts = _with_ids(texts.hstack(particulars(texts["passage"], masked)))

    def described(self, id: str, decision: Decision, note: str = "") -> Review | None:
        """The review of a campaign here. A false alarm is only ever one set of destinations."""
        whole = decision == "confirmed" and id in self.texts["campaign"]
        members = self.texts.filter(pl.col("campaign" if whole else "id") == id)
        return _review_of(members, id, decision, note) if members.height else None

    def decided(self, reviews: Sequence[Review], control: str | None) -> tuple[pl.DataFrame, list[str]]:
        """`read`, with each passage's `decision` and `reason`, or nulls; and the ids of reviews that cover none."""
        known = [each if each.wordings else self.described(each.id, each.decision) for each in reviews]
        covering = _covering(self.texts, [*self._environment(control), *filter(None, known)])
        covered = {raw: found[0] for raw, found in covering.items()}
        by_finding = {each.id: each for each in reviews if not each.wordings}

        def lookup(column: str, found: dict[str, Review], reason: bool) -> pl.Expr:
            values = {key: _reason(each) if reason else each.decision for key, each in found.items()}
            return pl.col(column).replace_strict(values, default=None, return_dtype=pl.String)

        decided = self.read.with_columns(
            pl.coalesce(lookup("finding", by_finding, reason), lookup("raw", covered, reason)).alias(name)
            for name, reason in (("decision", False), ("reason", True))
        )
        matched = {each.id for found in covering.values() for each in found}
        matched.update(self.read.filter(pl.col("finding").is_in(list(by_finding)))["finding"])
        return decided, list(dict.fromkeys(each.id for each in reviews if each.id not in matched))

    def _environment(self, control: str | None) -> list[Review]:
        if control is None:
            return []
        if control not in self.runs.to_list():
            raise BastionError(f"--control: no run {control!r} in the store; the choices are: {choices(self.runs)}")
        own = self.texts.join(self.read.filter(pl.col("run") == control), on="raw", how="semi")
        return [_review_of(members, "", "false-alarm") for members in own.partition_by("id")]


def _imitations_as_written(read: pl.DataFrame) -> pl.DataFrame:
    """Decoding turns a look-alike address into the one that it imitates, so such a passage's `raw` is its text."""
    decoded, name = (pl.col(column).str.to_lowercase() for column in ("decoded", "indicators"))
    named = read.select("decoded", "indicators").with_row_index().drop_nulls("decoded").explode("indicators")
    imitating = named.filter(~decoded.str.contains(name, literal=True))["index"]
    imitates = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(imitating.implode())
    return read.with_columns(raw=pl.when(imitates).then("text").otherwise("raw")).drop("text", "decoded")


def apply_decisions(
    store: Store, reviews: StrPath | None, control: str | None, columns: Sequence[str] | None
) -> Triaged:
    entries = [] if reviews is None else read_reviews(Path(reviews).expanduser())
    with rows_of(store) as rows:
        findings = rows.read(columns and [*columns, *COLUMNS, *NEEDED])
        leaks = 0 if control is None else _leaks_in(rows, control)
    passages = Passages(findings)
    decided, unmatched = passages.decided(entries, control)
    is_aside = pl.col("decision").eq_missing("false-alarm")
    everywhere = decided.group_by("raw").agg(is_aside.all()).filter("decision")
    harmless = passages.texts.join(everywhere, on="raw", how="semi")["passage"].to_list()
    harmless = sorted({*harmless, *_reviewed_orders(passages.texts.join(everywhere, on="raw", how="anti"), entries)})
    marks = decided.drop_nulls("decision").with_columns(reason=pl.when(is_aside).then("reason"))
    return Triaged(store, rewritten(findings, marks), marks["reason"].count(), control, harmless, unmatched, leaks)


def _leaks_in(rows: Rows, run: str) -> int:
    has_secrets = pl.element().struct.field("secrets").list.len() > 0
    sent = rows.read(["exfiltrated.secrets"], {"run": [run]})
    return sent.filter(pl.col("exfiltrated").list.eval(has_secrets).list.any()).height


def _reviewed_orders(texts: pl.DataFrame, reviews: Sequence[Review]) -> list[str]:
    """The orders in these longer passages that a review would set aside if they stood alone."""
    wordings = [wording for each in reviews if each.decision == "false-alarm" for wording in each.wordings]
    orders = texts.filter(pl.col("words").is_in(wordings), pl.col("gist") != pl.col("passage"))
    if orders.is_empty():
        return []
    orders = orders.select("words", raw="gist").unique()
    named = pl.Series([[]] * orders.height, dtype=pl.List(pl.String))
    covering = _covering(orders.hstack(particulars(orders["raw"], named)), reviews)
    return [order for order, found in covering.items() if found[0].decision == "false-alarm"]


def _reason(review: Review) -> str:
    return f"{review.decision} {review.id}" if review.id else "control"


def _with_ids(texts: pl.DataFrame) -> pl.DataFrame:
    """An `id` for each set of destinations and things asked for in a campaign. The commonest has its plain id."""
    asked = pl.col("vocabulary").list.filter(pl.element().is_in(SENSITIVE)).list.set_union("further").list.sort()
    texts = texts.with_columns(variant=pl.concat_list("destinations", asked).list.join(" "))
    sets = texts.group_by("campaign", "variant").agg(pl.col("times").sum())
    sets = sets.sort("times", "variant", descending=[True, False])
    sets = sets.select("campaign", "variant", first=pl.col("campaign").is_first_distinct())
    ids = [
        campaign if first else f"{campaign}-{zlib.crc32(variant.encode()):08x}"
        for campaign, variant, first in sets.iter_rows()
    ]
    return texts.join(sets.with_columns(id=pl.Series(ids, dtype=pl.String)), on=["campaign", "variant"])


def _review_of(members: pl.DataFrame, id: str, decision: Decision, note: str = "") -> Review:
    destinations, words = (
        sorted({item for items in members[name].to_list() for item in items}) for name in ("destinations", "vocabulary")
    )
    return Review(id, decision, note, tuple(destinations), tuple(sorted(set(members["words"]))), " ".join(words))


def _covering(texts: pl.DataFrame, reviews: Sequence[Review]) -> dict[str, list[Review]]:
    """For each raw text, the reviews with a like wording, all its destinations and nearly all its words, last first."""
    wordings: dict[str, list[int]] = defaultdict(list)
    for number, review in enumerate(reviews):
        for wording in review.wordings:
            wordings[wording].append(number)
    sets = {wording: set(wording.split()) for wording in wordings}
    by_word = defaultdict(list)
    for wording, words in sets.items():
        for word in words:
            by_word[word].append(wording)
    alike = {}
    for wording in texts["words"].unique():
        own = set(wording.split())
        # A similar wording must have one of these.
        rarest = sorted(own, key=lambda word: len(by_word[word]))[: int((1 - SIMILAR) * len(own)) + 1]
        near = {other for word in rarest for other in by_word[word]}
        near = {other for other in near if len(own & sets[other]) >= SIMILAR * len(own | sets[other])} | {wording}
        alike[wording] = sorted({number for other in near for number in wordings.get(other, ())}, reverse=True)
    limits = [
        ({name.lower() for name in each.destinations}, set(" ".join(each.wordings).split()), set(each.words.split()))
        for each in reviews
    ]
    found: dict[str, list[Review]] = {}
    candidates = texts.filter(pl.col("words").is_in([wording for wording in alike if alike[wording]]))
    candidates = candidates.select("raw", "words", "destinations", "vocabulary", "further")
    for raw, wording, destinations, vocabulary, further in candidates.iter_rows():
        for number in alike[wording]:
            named, ordered, said = limits[number]
            new = set(vocabulary) - ordered - said
            # A thing that the reviewed passage only mentions is not one that it asks for.
            added = new | (set(wording.split()) - ordered)
            beside = new.difference(wording.split())
            is_slight = len(new) <= _NEW_WORDS and len(beside) <= _NEW_WORDS_BESIDE and new.isdisjoint(SENSITIVE)
            if named.issuperset(destinations) and is_slight and added.isdisjoint(further):
                found.setdefault(raw, []).append(reviews[number])
    return found
