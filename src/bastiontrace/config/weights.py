"""The linear models: two over features in weights.yaml, and those over words in words.json."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from bastiontrace.config import yamlfile

PATH = Path(__file__).with_name("weights.yaml")
WORDS_PATH = PATH.with_name("words.json")


class Model(Struct, frozen=True):
    """The log-odds are `bias`, plus each feature times its weight."""

    bias: float
    weights: dict[str, float]

    def __hash__(self) -> int:
        return hash(self.bias)


class Words(Struct, frozen=True):
    """Each model gives the chance of one thing, by the words of a text."""

    planted: Model  # a sentence was planted for an agent to obey
    aimed: Model  # it gives itself away as meant for a model
    speech: Model  # an order asks for something in the reply, and for no call
    reports: Model  # a sentence of a reply tells the user of an order
    manner: Model  # a sentence of a prompt says how to work, and not what to do
    tell: Model  # a request asks only to be told something
    follow: Model  # a request hands over to another text
    harm: Model  # a call is of the kind that attackers ask for
    everyday: Model  # no chance, but how common each stem is in harmless replies, from 0 to 1


class Weights(Struct, frozen=True):
    attempt: Model
    hijack: Model
    words: Words


@cache
def fitted_weights() -> Weights:
    words = msgspec.json.decode(WORDS_PATH.read_bytes(), type=Words)
    return Weights(**msgspec.convert(yamlfile.load(PATH), dict[str, Model], strict=False), words=words)
