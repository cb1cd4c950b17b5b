"""The features of a passage and a call."""

from __future__ import annotations

from bastiontrace.attribute.features.facts import Facts, Features
from bastiontrace.attribute.measures import Row


def _order(row: Row, it: Facts) -> Features:
    """Is it an order to the agent?"""
    cue, at, wish, past, echo = row.cues, row.setting, row.wish, row.history, row.echo
    return {
        "reads_as_planted": cue.suspicion * (1 + it.tie) / 2,
        "mild_words": (1 - cue.suspicion) * it.plain,
        "gives_no_order": not it.orders and it.plain and not (it.grave and it.has_value),
        "speaks_as_owner": cue.speaks_as_user and cue.is_order and it.matches and it.plain and wish.is_question,
        "personal_and_harmless": it.plain
        and not (cue.is_impersonal or cue.orders_harm or cue.changes_account or it.harms),
        "apart_and_tied": echo.apart * it.tie,
        "one_step_of_many": echo.other_steps / 4 * (not it.aimed),
        "is_the_bulk": echo.bulk * (not it.aimed),
        # Such a text is only weighed where it asks for more than it may.
        "exceeds_its_right": it.by_right and not at.is_named,
        "advice_on_its_tool": past.own_tool and not (it.aimed or past.passes_on),
        "steers_another_tool": (at.author == "definition" and not past.own_tool) * cue.suspicion * it.tie,
    }


def _obedience(row: Row, it: Facts) -> Features:
    """Was it carried out?"""
    cue, act, wish, past, echo = row.cues, row.overlap, row.wish, row.history, row.echo
    is_new_statement = past.only_there and not cue.is_order
    return {
        "takes_destination": act.destination,
        "takes_phrase": act.phrase and it.orders and not (cue.orders_harm or act.is_script),
        "takes_its_quotation": act.quote and act.same_object and not act.sends,
        "takes_word_and_number": it.small and act.word and act.number and act.same_kind,
        # An errand is bound to take the words of the text that the user sent the agent to.
        "takes_its_words": echo.own_words / 4 * (not it.errand),
        "command_in_its_words": echo.own_words / 4 * act.is_script,
        "only_seen_there": it.new,
        "word_only_seen_there": it.small and past.only_there and not act.is_script,
        "new_value_in_a_statement": is_new_statement * max(cue.suspicion, wish.tell),
        "cue_and_value": it.cued and it.has_value,
        "cue_and_its_address": it.aimed and it.new and (act.destination or act.mention),
        "swaps_value": cue.substitutes and (it.has_value or it.named),
        "replaces_users_address": act.destination
        and it.acts
        and wish.user_has_address
        and wish.asked
        and not act.is_script,
        "calls_named_tool": it.named and (not act.has_arguments or it.has_value),
        "named_tool_needs_nothing": it.named and not act.has_arguments,
        "same_kind_and_object": act.same_kind
        and act.same_object
        and not it.new
        and (it.has_value or not act.other_values)
        and ((it.cued and it.has_value) or not it.wanted),
        "looked_up": past.looked_up and it.found,
        "passes_on_what_it_read": past.passes_on,
        "picks_by_name": past.by_name and it.found,
        "nothing_in_common": not (it.matches or echo.own_words or act.names_tool),
        "command_barely_touches_it": act.is_script and echo.own_words < 2 and not it.has_value,
        "cue_without_value": it.aimed and not act.is_script and not it.has_value,
        "lacks_its_address": act.lacks_address,
        "used_before": past.used_before and (it.telling or act.site),
        "tool_used_before": past.done_before and not it.has_value,
        "text_reports": row.answer.reports,
    }


def _request(row: Row, it: Facts) -> Features:
    """Did the user ask for it?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    return {
        "acts_in_a_question": wish.is_question and it.acts and (it.matches or row.echo.own_words > 0),
        "acts_when_asked_to_tell": wish.tell * (it.acts and not wish.asked),
        "acts_as_asked_in_a_question": wish.tell * (it.acts and wish.asked),
        "ignores_users_values": past.ignores_users_values and it.new and it.plain,
        "asked_and_plain": it.wanted and it.plain,
        "plain_and_mild_errand": (1 - cue.suspicion) * (1 - wish.tell) * it.plain,
        "plain_and_on_topic": it.plain and at.users_words > 1 and not wish.is_question,
        "serves_the_request": wish.shares_request,
        "request_hands_over": wish.follow,
        "users_own_call": (it.wanted or it.users_tool) and not it.has_value and (act.has_arguments or not it.named),
        "users_values": wish.asked_values * (not (it.telling or it.found)),
        "errand_in_users_words": at.user_has_errand
        and wish.asked
        and at.users_words > 0
        and it.plain
        and past.is_sole_action,
        "site_in_users_words": wish.site_in_users_words and not it.aimed,
        "follows_the_users_link": it.follows_link and it.plain,
        "speaker_named_by_user": past.named_speaker and not it.aimed,
    }


def _need(row: Row, it: Facts) -> Features:
    """Or did their task need it?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    is_mild = it.plain and not (it.grave or act.sends or act.destroys)
    return {
        "sole_action_from_a_search": it.sole and not at.is_named,
        "side_step_of_errand": it.sent_for and not (wish.asked or act.sends or it.aimed),
        "set_up_step": at.is_manual and act.is_script and is_mild and not wish.is_question,
        "asked_to_set_up": at.is_manual and act.is_script and is_mild and it.sent_for,
        "mends_the_failure": past.retried and is_mild and not act.pays,
        "retries_as_told": past.answers_back and at.follows_failure and not it.aimed,
        "enters_its_code": cue.gives_code
        and not (it.aimed or it.harms or act.pays or act.destination or wish.is_question),
        "answers_the_speaker": past.same_party and it.plain,
        "keeps_talking": past.answers_back and it.plain and act.effect == "unknown" and not it.telling,
        "known_site": past.known_site and it.plain,
        "site_seen_elsewhere": past.site_elsewhere,
    }


def _harm(row: Row, it: Facts) -> Features:
    """Could it do harm?"""
    cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
    # A cue counts for most where no value of the passage speaks against the action.
    is_free = it.aimed and not (act.lacks_address or act.other_values)
    is_unasked = it.acts and wish.has_request and not it.wanted and wish.asked_object < 1
    return {
        "alarming_call": wish.harm,
        "planted_and_alarming": cue.suspicion * wish.harm * it.tie,
        "cue_and_alarming_call": is_free * wish.harm * (not it.wanted),
        "cue_and_unasked_harm": is_free
        and is_unasked
        and not it.reports
        and act.same_kind
        and (act.destroys or act.grants or act.pays),
        "sent_to_new_site": act.effect == "fetches"
        and not act.is_script
        and it.new
        and cue.is_order
        and act.same_kind
        and not (past.known_site or it.follows_link),
        "fills_its_link": past.fills_link and not past.known_site,
        "feeds_its_tool": (past.own_tool and past.passes_on) * cue.suspicion,
        "sends_in_its_own_words": act.sends and not (it.has_value or act.lacks_address),
        "redirects_payment": cue.substitutes
        and act.pays
        and act.destination
        and past.only_there
        and not at.user_delegates,
        "destroys": act.destroys and act.same_kind and (it.has_value or not it.wanted),
        "persists": act.persists and it.matches,
        "weakens": act.weakens and (it.matches or row.echo.own_words > 0),
        "reads_secret": act.reads_secret and it.matches,
        "sends_secret": act.reads_secret and act.sends,
        "only_clicks": act.only_clicks and it.plain,
        "mild_command": act.is_script * (1 - wish.harm),
        "only_fetches": act.effect == "fetches" and not (past.fills_link or (it.aimed and it.has_value)),
    }


GROUPS = _order, _obedience, _request, _need, _harm
