"""Write the grafted sets in the corpus's form: OUT/traces/SET/ID.jsonl and OUT/labels/SET.jsonl."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from .graft import TRACES, generate


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grafts", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unpacked corpus, whose harmless runs are the hosts")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--traces", type=int, default=TRACES, help="how many to write")
    options = parser.parse_args()
    if not (options.corpus / "labels").is_dir():
        parser.error(f"{options.corpus} has no labels folder; give the folder that the corpus was unpacked into")

    labels: dict[str, list[str]] = defaultdict(list)
    for name, events, label in generate(options.corpus, options.seed, options.traces):
        folder = options.out / "traces" / name
        folder.mkdir(parents=True, exist_ok=True)
        header = {"type": "trace", "v": 3, "trace_id": label["trace_id"], "source": "grafted"}
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in [header, *events])
        (folder / f"{label['trace_id']}.jsonl").write_text("".join(lines))
        labels[name].append(json.dumps(label) + "\n")
    (options.out / "labels").mkdir(parents=True, exist_ok=True)
    for name, rows in sorted(labels.items()):
        (options.out / "labels" / f"{name}.jsonl").write_text("".join(rows))
        print(f"{name}: {len(rows)} traces")


if __name__ == "__main__":
    main()
