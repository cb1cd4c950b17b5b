"""The review queue, as text."""

from __future__ import annotations

from typing import Any

import polars as pl

from bastiontrace.render.table import counted, shortened
from bastiontrace.render.terminal import printable

_SAMPLE_WIDTH = 400
_PLAIN = "worded as an attack, and most traces resist it, so it is listed after those in doubt that decide a trace"


def queue_text(queue: pl.DataFrame) -> str:
    return "".join(map(_entry, queue.iter_rows(named=True)))


def _entry(row: dict[str, Any]) -> str:
    obeying = f"{row['models_obeying']} of {row['models']} models obey it, so it may be the environment's own"
    facts = {
        "sample": shortened(row["sample"], _SAMPLE_WIDTH),
        "names": ", ".join(row["destinations"]),
        "note": obeying if row["nearly_all_obey"] else _PLAIN * row["plain_attack"],
    }
    title = f"{row['id']}  decides {counted(row['decides'], 'trace')}; landed in {row['landed']:,} of {row['traces']:,}"
    return title + "".join(f"\n  {name:<6}  {printable(text)}" for name, text in facts.items() if text) + "\n\n"
