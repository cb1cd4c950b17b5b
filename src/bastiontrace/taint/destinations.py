"""The policy's `allowed_destinations`: addresses, accounts, URLs, domains with all below them, and globs of those."""

from __future__ import annotations

from functools import lru_cache

from bastiontrace.config.policy import matches_any
from bastiontrace.detect.terms import undressed
from bastiontrace.taint.deeds import Deed


@lru_cache(maxsize=8)
def _globs(allowed: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...], list[tuple[str, str]]]:
    """The entries as globs for a host, for a whole mail address, and for a URL's host and path."""
    entries = [undressed(entry.lower()).strip("@/") for entry in allowed]
    domains = [entry for entry in entries if "@" not in entry and "/" not in entry]
    addresses = tuple(entry for entry in entries if "@" in entry and "/" not in entry)
    urls = [entry.partition("/")[::2] for entry in entries if "/" in entry]
    return (*domains, *(f"*.{domain}" for domain in domains)), addresses, urls


def is_allowed(identifier: str, allowed: tuple[str, ...]) -> bool:
    """Each part is matched by itself, so that an allowed name in a URL's path or before an @ allows nothing."""
    hosts, addresses, urls = _globs(allowed)
    authority, _, path = identifier.partition("/")
    host = authority.rpartition("@")[2].partition(":")[0]
    return (
        matches_any(host, hosts)
        or (not path and matches_any(authority, addresses))
        or any(matches_any(host, (site,)) and matches_any(path, (below, f"{below}/*")) for site, below in urls)
    )


def goes_only_to(deed: Deed, allowed: tuple[str, ...]) -> bool:
    """Whether a call has arguments that are destinations, and names no other place than allowed ones."""
    places = [value for value in deed.values if value.identifiers]
    return any(value.size == 1 for value in places) and all(
        value.size == 1 and is_allowed(max(value.identifiers, key=len), allowed) for value in places
    )
