"""Reading the YAML that users write: policies and rules."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from bastiontrace.errors import BastionError


class _TextLoader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Keeps every scalar as text, so that a tool called `on` or a canary like `0123` arrives as written."""

    needing_value: Collection[str] = ()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"key {key.value!r} appears twice", problem_mark=key.start_mark)
                seen.add(key.value)
                if key.value in self.needing_value and _is_null(value):
                    problem = f"{key.value} has no value (write [] for none, and quote a value that starts with #)"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        # Any other key with nothing after it is as good as absent.
        node.value = [(key, value) for key, value in node.value if not _is_null(value)]
        return dict(super().construct_mapping(node, deep))


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BastionError(f"{path}: {error.strerror}; check the path") from None


def load(path: Path, needing_value: Collection[str] = ()) -> Any:
    """The document in a file, as dicts, lists and strings; None if it is empty."""
    try:
        loader = _TextLoader(read_bytes(path))
        loader.needing_value = needing_value
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BastionError(f"{path}, line {line}: {error.problem}; correct the YAML") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BastionError(f"{path}: {str(error).splitlines()[0]}; save it as plain YAML in UTF-8") from None
