"""Running each rule's own examples through the real matcher."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bastiontrace.config.rules import Rule
from bastiontrace.config.weights import Model
from bastiontrace.detect.events import texts_table
from bastiontrace.detect.matching import compile_rules
from bastiontrace.detect.scanning import Scanner

_NO_WORDS = Model(-10, {})


def failed_examples(rules: Sequence[Rule]) -> Iterator[str]:
    """One line for each example that its rule gets wrong."""
    for rule in rules:
        examples = [*rule.must_match, *rule.must_not_match]
        scanner = Scanner(compile_rules((rule,), lightest_anchor=rule.weight), _NO_WORDS)
        hits = scanner.scan(texts_table(examples))
        matched = {text_id for text_id, *_ in hits.fields}
        for number, example in enumerate(examples):
            wanted = number < len(rule.must_match)
            if (number in matched) != wanted:
                yield f"rule {rule.id!r} must{'' if wanted else ' not'} match {example!r}"
