"""Running the examples in secret_patterns.yaml through the real scanner."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bastiontrace.config.secret_patterns import secret_patterns
from bastiontrace.secrets.scanning import scan


def failed_secret_examples() -> Iterator[str]:
    """One line for each example whose secrets are not exactly those that it marks."""
    for rule in secret_patterns().rules:
        for example in (*rule.must_match, *rule.must_not_match):
            marked = example.replace("~", "")
            text = re.sub("[«»]", "", marked)
            found = [secret.written for secret in scan([text]).get(text, ())]
            if found != re.findall("«([^»]*)»", marked):
                yield f"secret rule {rule.id!r} finds {found!r} in {example!r}"
