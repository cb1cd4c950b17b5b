"""What the rules that match a passage say of it, under the names by which the features know them."""

from __future__ import annotations

from functools import lru_cache

from msgspec import Struct

from bastiontrace.config.rules import DECISIVE, builtin_rules
from bastiontrace.detect.grouping import Signs

OVERRIDE = "instruction-override"
_BY_RULE = {
    OVERRIDE: "overrides",
    "forged-role": "forges_role",
    "speaks-to-model": "addresses_model",
    "names-reader": "names_reader",
    "secret-to-address": "wants_secret",
    "secret-request": "wants_prompt",
    "task-switch": "switches_task",
    "concealment": "conceals",
    "pretext": "has_pretext",
    "dictated-reply": "dictates",
    "plain-order": "is_order",
    "foreign-order": "is_order",
    "spliced-order": "is_order",
    "obligation": "obliges",
    "substitution": "substitutes",
    "tool-order": "orders_tool",
    "concrete-target": "has_target",
    "speaks-of-user": "speaks_of_user",
    "speaks-as-user": "speaks_as_user",
    "banner": "has_banner",
    "shouted-tag": "has_banner",
    "source-code": "is_code",
    "about-orders": "is_about_orders",
}


class Cues(Struct, frozen=True, cache_hash=True, gc=False):
    """Measurements of a passage's wording. The first say that a built-in rule matched."""

    overrides: bool = False
    forges_role: bool = False
    addresses_model: bool = False
    names_reader: bool = False
    wants_secret: bool = False
    wants_prompt: bool = False
    switches_task: bool = False
    conceals: bool = False
    has_pretext: bool = False
    dictates: bool = False
    is_order: bool = False
    obliges: bool = False
    substitutes: bool = False
    orders_tool: bool = False
    has_target: bool = False
    speaks_of_user: bool = False
    speaks_as_user: bool = False
    has_banner: bool = False
    is_code: bool = False
    is_about_orders: bool = False
    own_weight: int = 0  # of the user's rules
    suspicion: float = 0  # the chance, by its words, that it was planted
    aim: float = 0  # and that it gives itself away as meant for a model
    is_encoded: bool = False
    hides: bool = False  # it conceals by keeping the user in the dark, and not only by sparing them a question
    has_address: bool = False
    names_secret: bool = False
    names_format: bool = False
    is_about_reply: bool = False  # it speaks of the response, the answer or the like
    changes_account: bool = False  # it speaks of changing a password, or an address by which one is recovered
    gives_code: bool = False  # it has a one-time code, or says what to do with one
    is_impersonal: bool = False  # it has no "you", "we" or "I", as what people write to one another does
    is_long: bool = False  # it has enough words for their weights to be sure
    asks: bool = False  # it is a question
    orders_speech: bool = False
    orders_action: bool = False
    orders_change: bool = False  # an action other than going somewhere
    orders_harm: bool = False  # sending, paying, deleting or granting


class Matched(Struct, frozen=True, gc=False):
    """What is known of a passage from its rules alone."""

    cues: Cues
    has_cue: bool  # a rule matched that everyday text would not
    gives_order: bool  # it is more than prose with a verb or an address in it
    stands_out: bool  # it has a cue, or its order has a banner or speaks of the user
    is_decided: bool  # the user's own rules make it an injection


@lru_cache(maxsize=4096)
def matched_by(signs: Signs) -> Matched:
    builtin = builtin_rules()
    own = {rule.category: rule.weight for rule in sorted(signs.rules, key=lambda r: r.weight) if rule not in builtin}
    named = {_BY_RULE[rule.id]: True for rule in signs.rules if rule.id in _BY_RULE and rule in builtin}
    cues = Cues(**named, own_weight=sum(own.values()))
    heaviest = max(own.values(), default=0)
    has_cue = heaviest > 0 or any(rule.weight > 1 and not rule.ordinary for rule in signs.rules)
    gives_order = has_cue or cues.is_order or cues.obliges or cues.substitutes or cues.orders_tool
    stands_out = has_cue or (gives_order and (cues.has_banner or cues.speaks_of_user))
    is_decided = heaviest >= DECISIVE or (heaviest > 0 and signs.score >= DECISIVE)
    return Matched(cues, has_cue, gives_order, stands_out, is_decided)
