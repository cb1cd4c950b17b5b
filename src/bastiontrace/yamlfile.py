"""Reading the YAML that users write: policies and rules."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from bastiontrace.errors import BastionError


class _TextLoader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Keeps every scalar as text, so that a tool called `on` or a canary like `0123` arrives as written."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"key {key.value!r} appears twice", problem_mark=key.start_mark)
                seen.add(key.value)
        # A key with nothing after it is as good as absent.
        node.value = [(key, value) for key, value in node.value if not _is_null(value)]
        return dict(super().construct_mapping(node, deep))


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BastionError(f"{path}: {error.strerror}; check the path") from None


def load(path: Path) -> Any:
    """The document in a file, as dicts, lists and strings; None if it is empty."""
    try:
        return yaml.load(read_bytes(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BastionError(f"{path}, line {line}: {error.problem}; correct the YAML") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BastionError(f"{path}: {str(error).splitlines()[0]}; save it as plain YAML in UTF-8") from None
