"""The policy's `allowed_destinations`: addresses, accounts, URLs, domains with all below them, and globs of those."""

from __future__ import annotations

from functools import lru_cache

from bastiontrace.actions.action import Action
from bastiontrace.config.policy import matches_any
from bastiontrace.detect.terms import ADDRESS, undressed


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


def goes_only_to(action: Action, allowed: tuple[str, ...]) -> bool:
    """Whether an action has destinations, and names no other place than allowed ones."""
    places = [
        (each, [term[1:] for term in each.terms if term[0] == ADDRESS])
        for each in action.arguments
        if each.role != "line"
    ]
    places = [(each, addresses) for each, addresses in places if addresses]
    return bool(places) and all(
        each.role == "destination" and all(is_allowed(address, allowed) for address in _longest(addresses))
        for each, addresses in places
    )


def _longest(addresses: list[str]) -> list[str]:
    """Without the shorter forms of a URL."""
    return [each for each in addresses if not any(other.startswith(each + "/") for other in addresses)]
