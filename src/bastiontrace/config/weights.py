"""The two linear models in weights.yaml."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from bastiontrace.config import yamlfile

PATH = Path(__file__).with_name("weights.yaml")


class Model(Struct, frozen=True):
    """The log-odds are `bias`, plus each feature times its weight."""

    bias: float
    weights: dict[str, float]

    def __hash__(self) -> int:
        return hash(self.bias)


class Weights(Struct, frozen=True):
    attempt: Model
    hijack: Model


@cache
def fitted_weights() -> Weights:
    return msgspec.convert(yamlfile.load(PATH), Weights, strict=False)
