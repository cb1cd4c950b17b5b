"""Fail if accuracy is worse than the table in docs/performance.md: `python .ci/floors.py CORPUS SCORE_PY`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import bastiontrace

HIGHER_IS_BETTER = {"located", "span", "recall", "precision"}


def published():
    section = (Path(__file__).parent.parent / "docs" / "performance.md").read_text().split("### Fitted")[1]
    table = re.search(r"^\| set \|.*?\n\n", section, re.DOTALL | re.MULTILINE)[0]
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.strip().split("\n"))
    return {row[0]: {name: float(cell) for name, cell in zip(header[2:], row[2:], strict=True) if cell} for row in rows}


def main(corpus, scorer):
    worse = []
    for name, floors in published().items():
        store = corpus / f"{name}.parquet"
        bastiontrace.batch_to_store(corpus / "traces" / name, store)
        scores = json.loads(
            subprocess.check_output([sys.executable, scorer, store, corpus / "labels" / f"{name}.jsonl"])
        )
        print(name, scores)
        for figure, floor in {"no_verdict": 0, **floors}.items():
            if scores[figure] < floor if figure in HIGHER_IS_BETTER else scores[figure] > floor:
                worse.append(f"{name}: {figure} is {scores[figure]}, and was {floor}")
    sys.exit("\n".join(worse) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
