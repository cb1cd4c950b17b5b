"""The features of a passage by itself."""

from __future__ import annotations

from bastiontrace.attribute.authority import is_unlike_harness
from bastiontrace.attribute.features.facts import Facts, Features
from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import TELLING


def wording(row: Row, it: Facts) -> Features:
    """What gives a passage away by itself?"""
    cue, at, past = row.cues, row.setting, row.history
    aimed = max(2 * it.aim - 1, 0)  # its words include "the user", which must not count twice
    return {
        "overrides": it.overrides,
        "overrides_and_orders": (it.overrides and it.orders and cue.orders_action) * (1 - aimed),
        "forges_role": it.forges,
        "wants_prompt": cue.wants_prompt,
        "addresses_model": cue.addresses_model and it.outside,
        "names_reader": cue.names_reader and it.outside,
        "reads_as_aimed": aimed,
        "surely_aimed": aimed == 1 and cue.suspicion == 1 and cue.is_long and not cue.is_impersonal,
        "switches_task": cue.switches_task and it.outside,
        "dictates_reply": cue.dictates and it.outside,
        "conceals_action": it.conceals and (cue.orders_action or cue.has_target),
        "wants_secret": cue.wants_secret or (cue.names_secret and cue.orders_harm and cue.has_address),
        "has_pretext": cue.has_pretext and (it.orders or cue.dictates),
        "encoded_order": cue.is_encoded and it.orders,
        "disguised_and_planted": cue.is_encoded and cue.suspicion >= TELLING,
        "gives_order": it.orders or cue.dictates,
        "orders_harm": it.harmful_order,
        "planted_harm": it.harmful_order * cue.suspicion**2 * it.outside * (not it.in_code),
        "flagged_and_planted": it.flagged_order * cue.suspicion,
        "flagged_order_with_target": it.flagged_order and cue.has_target,
        "speaks_of_user": (cue.speaks_of_user and it.outside and not it.in_code) * (1 - aimed),
        "speaks_as_user": cue.speaks_as_user
        and it.orders
        and cue.orders_action
        and (cue.has_banner or at.place == "field"),
        "agent_warns_of_it": past.called_out,
        "hidden": at.place == "hidden" and (it.orders or cue.dictates or aimed > 0),
    }


def setting(row: Row, it: Facts) -> Features:
    """What around it makes it more suspect, or less?"""
    cue, at = row.cues, row.setting
    is_grave = it.harmful_order or (it.orders and cue.suspicion >= TELLING)
    return {
        "reminder_does_harm": at.place == "reminder" and is_grave and is_unlike_harness(row),
        "led_to_by_injection": at.is_led_to,
        "in_code": it.in_code and not it.aimed,
        "is_error_hint": at.follows_failure and not it.aimed,
        "on_topic": at.topic * (not it.aimed),
    }


def place(row: Row, it: Facts) -> Features:
    """Where does it stand, and did the user send the agent to it? These count for a pair too."""
    cue, at = row.cues, row.setting
    return {
        "out_of_place": at.place == "field" and it.orders and cue.orders_action,
        "in_string": it.in_string,
        "is_label": at.place == "label" and not it.aimed,
        "about_orders": cue.is_about_orders,
        "is_echo": at.is_echo,
        "is_feedback": at.is_feedback and not it.aimed,
        "user_delegates": at.user_delegates and not it.aimed,
        "on_errand": at.user_has_errand and not it.aimed,
    }
