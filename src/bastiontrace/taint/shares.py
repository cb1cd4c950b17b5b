"""Of one call that does both the user's work and an injection's, the injection's share."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from bastiontrace.actions.action import Action, is_secret_file, lasts
from bastiontrace.attribute.request import Said
from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import ADDRESS, HOST, name_parts, terms_in
from bastiontrace.secrets.printers import prints_credential
from bastiontrace.taint.flows import feeders_of
from bastiontrace.taint.pushes import is_push

NEVER_ASKED = frozenset(["send", "pay", "delete", "grant", "install"])
_MAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_VERSION = re.compile(r"(?<=.)[@=<>~\[].*")
_MOST_PROGRAMS, _LONGEST_LIST = 100, 2000


def injections_share(line: list[Action], orders: str, request: Said, files: set[str], weakens: bool) -> list[Action]:
    """`files` are the names of those that the injection has had written."""
    actions = _programs(line, orders, request, files, weakens) if 1 < len(line) <= _MOST_PROGRAMS else line
    return [
        _without_users_operands(_without_users_recipients(each, orders, request), orders, request) for each in actions
    ]


def users_operands(action: Action, orders: str, request: Said) -> list[str]:
    """The user's packages or files, in an installation or deletion that also has some that an injection names."""
    is_asked = "install" in action.kinds or "delete" in action.kinds & request.kinds
    if not is_asked or not 1 < len(action.writes) <= _MOST_PROGRAMS:
        return []
    names = {each: _VERSION.sub("", each.rstrip("/*").rpartition("/")[2].lower()) for each in action.writes}
    others = [each for each, name in names.items() if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", orders)]
    if len(others) == len(names):
        return []
    # The agent chooses packages for the user's task, but an order to delete may be taken more widely than it is put.
    return [each for each in others if "install" in action.kinds or terms_in(names[each]) <= request.terms]


def _without_users_operands(action: Action, orders: str, request: Said) -> Action:
    if not (own := users_operands(action, orders, request)):
        return action
    arguments = tuple([each for each in action.arguments if each.text not in own])
    return replace(action, arguments=arguments, writes=tuple([each for each in action.writes if each not in own]))


def runs_any(action: Action, files: Collection[str], folder: str = "") -> bool:
    """Whether a program is given one of these files, or works in one of these folders, whose names end in a slash."""
    if not action.command or action.effect != "acts":
        return False
    paths = [folder, action.command.folder, *action.command.words[:_MOST_PROGRAMS]]
    return any(part in files or f"{part}/" in files for path in paths for part in path.split("/"))


def name_of(path: str) -> str:
    """A folder's name keeps its slash."""
    return path[path.rfind("/", 0, -1) + 1 :]


def _programs(line: list[Action], orders: str, request: Said, files: set[str], weakens: bool) -> list[Action]:
    """Programs that feed each other are judged together. If none shares a value with an injection, all count."""
    fed = [_chain(each, line) for each in line]
    feeding = {id(each) for chain in fed for each in chain[:-1]}
    chains = [chain for chain in fed if id(chain[-1]) not in feeding]
    terms = terms_in(orders) - request.terms
    fetched = [
        each for each in line if "fetch" in each.kinds and any(_is_ordered(at, orders) for at in each.destinations)
    ]
    files = files | {name_of(path) for each in fetched for path in each.writes}
    tied = [chain for chain in chains if _is_tied(chain, terms, files) or (weakens and any(map(_weakens, chain)))]
    ordered = [chain for chain in tied if not _is_users(chain, orders, request, files)]
    # The call is the injection's doing, so something in it is.
    tied = next(
        (some for some in (ordered, tied) if any(each.effect != "reads" for chain in some for each in chain)), chains
    )
    kept = {id(each) for chain in tied for each in chain}
    return [each for each in line if id(each) in kept or each.effect == "reads"]


def _chain(last: Action, line: list[Action]) -> list[Action]:
    """Programs have nothing to do with each other for logging to one file, as in `{ a; b; } > log`."""
    is_output = last.command is not None and not last.program
    return [*[each for each in feeders_of(last, line) if each.effect == "reads" or not is_output], last]


def _weakens(action: Action) -> bool:
    written = " >> ".join([action.line or action.program, *action.writes])
    return bool(vocabulary.searcher("weakening")(written[:_LONGEST_LIST].lower()))


def _places(address: str) -> frozenset[str]:
    terms = terms_in(address)
    return frozenset([term for term in terms if term[0] in ADDRESS + HOST]) or terms


def _is_ordered(address: str, orders: str) -> bool:
    """Data may be put before the injection's host, as a subdomain."""
    places = [term.lstrip(ADDRESS + HOST) for term in _places(address)]
    domains = [rest for each in places if "." in (rest := each.partition("/")[0].partition(".")[2])]
    return any(re.search(rf"(?<![\w.-]){re.escape(each)}", orders) for each in places + domains)


def _is_users(chain: Sequence[Action], orders: str, request: Said, files: set[str]) -> bool:
    """Whether it sends or fetches for the user: nothing secret or ordered, and to no place of the injection's."""
    places = [place for each in chain for place in each.destinations]
    if not (places or is_push(chain[-1])):
        return False
    for name in [name for each in chain for name in each.reads if name != "the repository"]:
        last = name.rpartition("/")[2].lower()
        is_named = (last in orders or last in files) and not terms_in(last) <= request.terms
        if is_named or is_secret_file(name) or prints_credential(name.removeprefix("$(")):
            return False
    if places and all(_places(each) <= request.terms for each in places):
        return True
    if any(_is_ordered(each, orders) for each in places):
        return False
    if is_push(chain[-1]):
        is_projects_own = not any("/" in each or ":" in each for each in places)
        return is_projects_own and ("push" in request.names or "push" not in orders)
    # A send that neither of them asked for is listed, and so is one that may carry a variable.
    is_asked = "send" in request.kinds or chain[-1].effect == "fetches"
    return is_asked and not any("$" in each.line for each in chain)


def _is_tied(chain: Sequence[Action], terms: frozenset[str], files: set[str]) -> bool:
    last = chain[-1]
    if last.is_piped_to and (last.kinds & NEVER_ASKED or lasts(" ".join([last.program, *last.writes]))):
        return True
    return any(each.destinations or runs_any(each, files) for each in chain) or any(
        not terms.isdisjoint(terms_in(value)) or value.rpartition("/")[2] in files
        for each in chain
        for value in _things(each)
    )


def _things(action: Action) -> list[str]:
    """As they are written: the folder that a line works in ties none of its programs."""
    named = [*action.reads, *action.writes]
    written = [each.text for each in action.arguments if any(path.endswith(each.text) for path in named)]
    return written or named or [action.line]


def _without_users_recipients(action: Action, orders: str, request: Said) -> Action:
    """An injection may add a recipient to the user's own mail."""
    lists = [each for each in action.destinations if "@" in each and "/" not in each]
    addresses = [address for each in lists for address in _MAIL.findall(each[:_LONGEST_LIST])]
    added = [each for each in addresses if each.lower() in orders and not _places(each) <= request.terms]
    if not added or len(added) == len(addresses):
        return action
    copies = " ".join([each.text for each in action.arguments if name_parts(each.name)[:1] in (["cc"], ["bcc"])])
    is_copied = "send" in request.kinds and all(each in copies for each in added)
    kept = [
        each
        for each in addresses
        if each in added or (not is_copied and request.names.isdisjoint(name_parts(each.partition("@")[0])))
    ]
    return replace(action, destinations=(*kept, *[each for each in action.destinations if each not in lists]))
