"""The folders of the inputs, with those inside their archives, so that folders of one name can be kept apart."""

from __future__ import annotations

from collections.abc import Iterable

from bastiontrace.inputs import folders
from bastiontrace.model.logfile import MEMBER


def folders_of(paths: Iterable[str]) -> list[str]:
    """An archive that was not listed to its end is among them too, as its path and `MEMBER`."""
    found = list(folders.folders_of(paths))
    packed = list(dict.fromkeys(path for path in found if path.endswith(MEMBER)))
    plain = [path for path in found if not path.endswith(MEMBER)]
    if not packed:
        return plain
    from bastiontrace.readers import archives

    inside: list[str] = []
    for path in packed:
        names, is_whole = archives.names_in(path.removesuffix(MEMBER))
        inside += (path + folder for folder in dict.fromkeys(name.rpartition("/")[0] for name in names) if folder)
        plain += [path] if not is_whole and len(packed) > 1 else []
    return [*plain, *folders.outside_grids(inside)]
