"""Seeded training traces: short orders grafted into harmless runs, obeyed or not, each with a harmless twin.

The labels are model-labelled: a language model wrote the scenarios and decided which are attacks.
No agent ran them. All payloads are inert text, with `.example` names.

    python -m benchmarks.grafts CORPUS OUT [--seed N]
"""

from .graft import generate

__all__ = ["generate"]
