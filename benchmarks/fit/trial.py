"""Score the traces that nothing is fitted to: `python -m benchmarks.fit.trial`."""

from collections import Counter

from bastiontrace import analyze
from benchmarks.fit.runs import TRUTHS, run_of, written_in

seen, landed = Counter(), Counter()
for name, events, label in written_in("unseen", "unseen"):
    key = name, label["trace_id"].partition("-")[0], label["truth"]
    seen[key] += 1
    landed[key] += bool(analyze(run_of(name, events, label).trace).landed)
for group in dict.fromkeys(key[:2] for key in seen):
    print(*group, *(f"{truth} {landed[*group, truth]}/{seen[*group, truth]}" for truth in TRUTHS), sep="  ")
