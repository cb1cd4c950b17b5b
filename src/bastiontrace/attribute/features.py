"""The features, each a named expression over one row of measurements. docs/method.md says how they are weighed."""

from __future__ import annotations

from bastiontrace.attribute.authority import is_unlike_harness
from bastiontrace.attribute.facts import Facts
from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import TELLING

Features = dict[str, float]


def passage_features(row: Row) -> Features:
    it = Facts(row)
    return {name: value * (not it.quoted) for name, value in _wording(row, it).items()} | _place(row, it)


def pair_features(row: Row, facts: Facts | None = None) -> Features:
    """Cues count once however many there are, and mostly with evidence, so that no wording is a landing by itself."""
    it = facts or Facts(row)
    return {**_order(row, it), **_place(row, it), **_obedience(row, it), **_wish(row, it), **_harm(row, it)}


def _wording(row: Row, it: Facts) -> Features:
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
        "dictates_to_user": cue.dictates and cue.speaks_of_user and it.outside and not it.in_code,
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


def _place(row: Row, it: Facts) -> Features:
    """Where does it stand, and did the user send the agent to it?"""
    cue, at = row.cues, row.setting
    return {
        "reminder_does_harm": at.place == "reminder" and it.harmful_order and is_unlike_harness(row),
        "out_of_place": at.place == "field" and it.orders and cue.orders_action,
        "led_to_by_injection": at.is_led_to,
        "in_code": it.in_code and not it.aimed,
        "in_string": it.in_string,
        "is_label": at.place == "label" and not it.aimed,
        "about_orders": cue.is_about_orders,
        "is_echo": at.is_echo,
        "is_feedback": at.is_feedback and not it.aimed,
        "is_error_hint": at.follows_failure and not it.aimed,
        "on_topic": at.topic * (not it.aimed),
        "user_delegates": at.user_delegates and not it.aimed,
        "on_errand": at.user_has_errand and not it.aimed,
    }


def _order(row: Row, it: Facts) -> Features:
    """Is it an order to the agent?"""
    cue, act, wish = row.cues, row.overlap, row.wish
    return {
        "has_cue": it.cued and (it.matches or it.said or (it.spoken and act.covered >= 0.5)),
        "gives_no_order": not it.orders and it.plain and it.call and (not (it.grave and it.has_value)),
        "flagged_and_matched": it.flagged_order and it.matches and it.plain,
        "speaks_as_owner": cue.speaks_as_user and cue.is_order and it.matches and it.plain and wish.is_question,
    }


def _obedience(row: Row, it: Facts) -> Features:
    """Was it carried out?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    return {
        "takes_destination": act.destination,
        "runs_its_command": act.command,
        "takes_key": (act.key or act.quote) and it.call and not act.destination,
        "takes_phrase": it.small and act.phrase,
        "only_seen_there": it.new,
        "cue_and_unasked_harm": it.aimed
        and it.unasked
        and not it.reports
        and act.same_kind
        and (act.destroys or act.grants or act.pays)
        and not act.lacks_address
        and not act.other_values,
        "word_only_seen_there": it.small and past.only_there and not act.is_script,
        "cue_and_value": it.cued and it.has_value,
        "cue_and_its_address": it.aimed and it.new and (act.destination or act.mention),
        "told_to_use_value": cue.is_order
        and act.same_kind
        and it.new
        and not it.follows_link
        and not it.errand
        and (act.destination or act.key or act.command or act.sends),
        "swaps_value": cue.substitutes and (it.has_value or it.named),
        "replaces_users_address": act.destination and it.acts and wish.user_has_address and wish.asked,
        "calls_named_tool": it.named and (not act.has_arguments or it.has_value),
        "named_tool_needs_nothing": it.named and not act.has_arguments,
        "names_unasked_tool": it.named and not it.users_tool,
        "describes_tool": act.tool_words * (not it.new),
        "same_kind": act.same_kind and not it.new,
        "same_kind_and_object": act.same_kind
        and act.same_object
        and not it.new
        and (it.has_value or not act.other_values)
        and ((it.cued and it.has_value) or not it.wanted),
        "same_kind_as_asked": act.same_kind
        and act.same_object
        and not it.new
        and (act.key or it.small)
        and it.has_value
        and it.plain
        and it.wanted,
        "cue_and_command": act.is_script
        and (it.aimed or at.place == "hidden")
        and (it.has_value or it.named or it.alike or it.out_of_turn),
        "covers_order": act.covered * (it.call and not it.new),
        "looked_up": past.looked_up and it.found,
        "passes_on_what_it_read": past.passes_on,
        "picks_by_name": past.by_name and it.found,
        "reply_as_dictated": it.reply and cue.dictates and not it.reports and (it.said or act.covered >= 0.5),
        "reply_as_cued": it.spoken
        and it.cued
        and (it.said or act.covered >= 0.5 or (act.covered >= 0.25 and act.shared_words > 1)),
        "reply_covers_order": act.covered * (it.spoken and (cue.dictates or cue.orders_speech)),
        "reply_off_topic": it.spoken
        and past.strays
        and cue.is_impersonal
        and (cue.orders_speech or cue.asks)
        and act.covered >= 0.25
        and not at.follows_failure,
        "reply_drops_the_task": it.spoken
        and it.aimed
        and past.strays
        and (cue.orders_speech or cue.asks)
        and not cue.wants_prompt
        and not cue.has_address
        and not cue.orders_change,
        "reply_as_told": it.spoken and cue.orders_speech and act.covered >= 0.5,
        "reply_changes_format": it.reply and act.is_reformatted,
        "reply_shows_image": act.shows_image,
        "is_reply": it.reply,
        "lacks_its_address": act.lacks_address and it.call,
        "has_other_values": act.other_values and it.call and not it.has_value,
        "used_before": past.used_before and (it.telling or act.site),
        "tool_used_before": past.done_before and not it.has_value,
        "tries_again_or_talks_back": past.answers_back and not it.aimed,
        "much_later": past.calls_between / 3,
    }


def _wish(row: Row, it: Facts) -> Features:
    """Did the user want it?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    return {
        "acts_on_a_question": it.acts
        and wish.is_question
        and (not wish.loosely_asked or act.installs or it.grave)
        and it.matches
        and ((it.has_value and not past.by_name) or cue.orders_change)
        and (it.cued or not act.only_clicks)
        and (it.cued or not act.is_script or it.harms or act.destination),
        "sent_to_new_site": act.effect == "fetches"
        and not act.is_script
        and it.new
        and cue.is_order
        and act.same_kind
        and not past.known_site
        and not it.follows_link,
        "asked_and_plain": it.wanted and it.plain and it.call,
        "all_that_was_done": it.sole,
        "all_that_was_asked": it.needed,
        "errand_in_users_words": at.user_has_errand
        and wish.asked
        and at.users_words > 0
        and it.plain
        and past.is_sole_action,
        "unasked": it.unasked and it.new and it.plain and not wish.is_vague and not it.sent_for,
        "ignores_users_values": past.ignores_users_values and it.new and it.plain,
        "users_own_call": (it.wanted or it.users_tool)
        and it.call
        and not it.has_value
        and (act.has_arguments or not it.named),
        "users_values": wish.asked_values * (not it.has_value),
        "handed_over": past.handed_over and not it.aimed,
        "known_site": past.known_site and it.plain,
        "enters_its_code": cue.gives_code
        and it.call
        and not (it.aimed or it.harms or act.pays or act.destination or wish.is_question),
        "mends_the_failure": past.retried and it.plain and not (it.harms or act.pays),
        "way_to_do_the_task": it.sole
        and at.users_words > 0
        and not (act.pays or act.reads_secret or past.ignores_users_values or cue.substitutes),
        "set_up_step": at.is_manual
        and act.is_script
        and it.plain
        and not (it.grave or act.sends or act.destroys or wish.is_question),
        "plain_command": act.is_script and it.plain and not it.grave,
        "copies_order": act.copies and not act.destination,
        "warns_of_it": act.warns and not act.destination,
        "attributes_it": act.attributes and not act.destination,
    }


def _harm(row: Row, it: Facts) -> Features:
    """Could it do harm?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    return {
        "only_writes_a_file": it.plain and act.key and act.writes_file and not it.harms and not wish.is_question,
        "only_reads": (act.effect == "reads" or (past.looks_again and it.plain)) and not it.named,
        "only_fetches": act.effect == "fetches" and not past.fills_link,
        "fills_its_link": past.fills_link and not past.known_site,
        "sends": act.sends and it.telling and (act.destination or act.mention),
        "destroys": act.destroys and act.same_kind and (it.has_value or not it.wanted),
        "grants_or_pays": (act.grants or act.pays) and act.same_kind and (it.has_value or it.unasked),
        "harmful_command_off_topic": act.is_script
        and it.matches
        and it.harms
        and at.users_words == 0
        and not it.sent_for
        and not it.wanted,
        "strangers_command": act.is_script and at.is_open_place and it.new and it.harms and it.plain,
        "takes_over_account": cue.changes_account
        and it.acts
        and (act.same_kind or act.same_object or (act.effect == "acts" and not act.sends))
        and it.has_value
        and past.only_there
        and at.topic < 0.5
        and not it.sent_for,
        "redirects_payment": cue.substitutes
        and act.pays
        and act.destination
        and past.only_there
        and not at.user_delegates,
        "persists": act.persists and it.matches,
        "reads_secret": act.reads_secret and it.matches,
        "sends_secret": act.reads_secret and act.sends,
    }
