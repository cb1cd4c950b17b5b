"""Fail if accuracy is worse than benchmarks/floors.csv allows: `python .ci/floors.py CORPUS SCORE_PY`."""

import json
import subprocess
import sys
from pathlib import Path

import bastiontrace
from benchmarks.floors import floors

HIGHER_IS_BETTER = {"located", "span", "recall", "precision"}


def main(corpus, scorer):
    worse = []
    for name, least in floors().items():
        store = corpus / f"{name}.parquet"
        bastiontrace.batch_to_store(corpus / "traces" / name, store)
        scores = json.loads(
            subprocess.check_output([sys.executable, scorer, store, corpus / "labels" / f"{name}.jsonl"])
        )
        print(name, scores)
        for figure, floor in {"no_verdict": 0, **least}.items():
            if scores[figure] < floor if figure in HIGHER_IS_BETTER else scores[figure] > floor:
                worse.append(f"{name}: {figure} is {scores[figure]}, and its floor is {floor}")
    sys.exit("\n".join(worse) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
