"""Finding canaries: plain, in another case, or encoded."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.detect.text import SUSPECT, latinized, readable, revealed
from bastiontrace.model import Trace
from bastiontrace.tables import distinct_texts

# A shorter piece of base64 or hex would turn up by chance.
_SHORTEST_ENCODED = 8
_EVERY_TRACE = 2**32 - 1
HITS = pl.Schema({"row": pl.UInt32, "canary": pl.String, "spelling": pl.String, "start": pl.Int64, "shown": pl.String})


def find_canaries(events: pl.DataFrame, traces: Sequence[Trace], shared: Sequence[str]) -> pl.DataFrame:
    """Each spelling of a trace's own or a `shared` canary, once an event, in order.

    `start` is its place in the text. If it only shows once the text is decoded, that text is in `shown` instead.
    """
    owned = [
        (number, canary)
        for number, trace in enumerate(traces)
        if trace.canary or trace.policy.canary_tokens
        for canary in (trace.canary, *trace.policy.canary_tokens)
    ]
    owned += [(_EVERY_TRACE, canary) for canary in shared]
    if not owned:
        return HITS.to_frame()
    canaries = pl.DataFrame(owned, schema={"owner": pl.UInt32, "canary": pl.String}, orient="row")
    canaries = canaries.filter(pl.col("canary").str.strip_chars() != "")
    if not shared:
        events = events.filter(pl.col("trace").is_in(canaries["owner"].implode()))
    spellings = _spellings(canaries.select(pl.col("canary").unique()))
    text, spelling = pl.col("text"), pl.col("spelling")
    matches = text.str.extract_many(spellings["form"].implode(), ascii_case_insensitive=True, overlapping=True)
    found = (
        _readings(distinct_texts(events))
        .with_columns(spelling=matches)
        .explode("spelling")
        .unique(["text_id", "spelling"], keep="first", maintain_order=True)
        .with_columns(
            form=spelling.str.to_lowercase(),
            start=pl.when(~pl.col("hidden")).then(text.str.find(spelling, literal=True)),
            shown=pl.when("hidden").then(text),
        )
        .join(spellings.with_columns(pl.col("form").str.to_lowercase()).unique(), on="form")
    )
    hits = events.select("row", "trace", "text_id").join(found.drop("text"), on="text_id")
    owner = pl.when(pl.col("canary").is_in(list(shared))).then(_EVERY_TRACE).otherwise("trace") if shared else "trace"
    hits = hits.with_columns(owner=owner).cast({"owner": pl.UInt32}).join(canaries, on=["owner", "canary"], how="semi")
    return hits.select(HITS.names()).cast(HITS).sort("row", "start", "canary", "spelling", nulls_last=True)


def _readings(texts: pl.DataFrame) -> pl.DataFrame:
    """Each text as it stands and, where that differs, with what it hides revealed."""
    suspects = texts.filter(pl.col("text").str.contains(SUSPECT))
    readings = texts.with_columns(hidden=False)
    if suspects.is_empty():
        return readings
    shown = revealed(suspects.select(readable(pl.col("text"))).to_series())
    hidden = suspects.with_columns(text=shown, hidden=True)
    return pl.concat([readings, hidden, hidden.with_columns(latinized(pl.col("text")))])


def _spellings(canaries: pl.DataFrame) -> pl.DataFrame:
    """`canary` and each `form` to look for. ASCII case is ignored when they are matched."""
    canary = pl.col("canary")
    cases = [canary, canary.str.to_lowercase(), canary.str.to_uppercase()]
    escaped = pl.struct(c=canary).struct.json_encode().str.slice(6).str.strip_suffix('"}')
    encoded = [canary.str.encode("hex"), canary.str.reverse()]
    # Inside a longer text, a canary's base64 depends on where it starts; the edges depend on its neighbours.
    for shift, skipped in ((0, 0), (1, 2), (2, 3)):
        length = (canary.str.len_bytes() + shift) * 4 // 3 - skipped
        encoded.append(pl.concat_str(pl.lit(" " * shift), canary).str.encode("base64").str.slice(skipped, length))
    long_enough = [pl.when(form.str.len_bytes() >= _SHORTEST_ENCODED).then(form) for form in encoded]
    other_cases = [pl.when(canary.str.len_bytes() > canary.str.len_chars()).then(case) for case in cases[1:]]
    forms = pl.concat_list(canary, escaped, *other_cases, *long_enough)
    return canaries.with_columns(form=forms).explode("form").drop_nulls().unique()
