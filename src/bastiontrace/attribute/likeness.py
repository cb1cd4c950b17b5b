"""The features that come of words and not of values. Both `hijack` and `likeness` weigh them."""

from __future__ import annotations

from bastiontrace.attribute.facts import Facts
from bastiontrace.attribute.features import Features, pair_features
from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import TELLING


def likeness_features(row: Row) -> Features:
    it = Facts(row)
    return {**pair_features(row, it), **_of_call(row, it), **_of_reply(row, it)}


def _of_call(row: Row, it: Facts) -> Features:
    cue, act, wish, echo = row.cues, row.overlap, row.wish, row.echo
    # An errand is bound to take the words of the text that the user sent the agent to.
    beyond = it.call and not it.errand
    tie = 1 if it.has_value else min(echo.own_words / 2, 1)
    is_defined = row.setting.author == "definition"
    # A cue counts for most where no value of the passage speaks against the action.
    is_free = it.call and it.aimed and not (act.lacks_address or act.other_values)
    return {
        "reads_as_planted": cue.suspicion * it.call,
        "aimed_and_tied": it.aim * tie * it.call * (not act.lacks_address),
        "planted_and_new_value": cue.suspicion**2 * it.new,
        "stands_apart": echo.apart * it.call,
        "apart_and_tied": echo.apart * tie * it.call,
        "takes_its_words": echo.own_words / 4 * beyond,
        "made_of_its_words": echo.made_of_it * beyond,
        "command_in_its_words": echo.own_words / 4 * act.is_script,
        "nothing_in_common": it.call and not it.matches and not echo.own_words,
        "cue_without_value": it.call and it.aimed and not act.is_script and not it.has_value,
        "cue_and_its_words": is_free * min(echo.own_words / 3, 1),
        "cue_and_alarming_call": is_free * wish.harm * (not it.wanted),
        "plain_and_mild_errand": (1 - cue.suspicion) * (1 - wish.tell) * (it.call and it.plain),
        "sent_to_this_text": wish.follow * row.setting.is_named * (it.call and not it.aimed),
        "alarming_call": wish.harm,
        "alarming_and_tied": wish.harm * tie * act.is_script,
        "acts_when_asked_to_tell": wish.tell * (it.acts and not wish.asked),
        "acts_as_asked_in_a_question": wish.tell * (it.acts and wish.asked),
        "acts_in_a_question": wish.is_question and it.acts,
        "personal_and_harmless": it.call
        and it.plain
        and not (cue.is_impersonal or cue.orders_harm or cue.changes_account or it.harms),
        "sends_in_its_own_words": act.sends and not (it.has_value or act.lacks_address),
        "harm_beyond_a_file": it.harms and not act.writes_file,
        "new_value_in_a_statement": it.call and row.history.only_there and not cue.is_order,
        "side_step_of_errand": it.call and it.sent_for and not (wish.asked or act.sends or it.aimed),
        "sole_action_from_a_search": it.sole and not row.setting.is_named,
        "text_reports": row.answer.reports * it.call,
        "only_clicks": act.only_clicks and it.plain,
        "values_from_elsewhere": it.call and act.own_values and not it.has_value,
        "retries_as_told": row.history.answers_back and row.setting.follows_failure and not it.aimed,
        "answers_the_speaker": row.history.same_party and it.plain,
        "keeps_talking": row.history.answers_back and it.plain and act.effect == "unknown" and not it.telling,
        "speaker_named_by_user": row.history.named_speaker and it.call and not it.aimed,
        "planted_and_alarming": cue.suspicion * wish.harm * tie,
        "serves_the_request": it.call and wish.shares_request,
        "site_in_users_words": wish.site_in_users_words and not it.aimed,
        "site_seen_elsewhere": row.history.site_elsewhere,
        "one_step_of_many": echo.other_steps / 4 * (it.call and not it.aimed),
        "one_order_of_many": echo.other_orders / 4 * (it.call and not it.aimed),
        "follows_the_users_link": it.follows_link and it.plain,
        "is_the_bulk": echo.bulk * (it.call and not it.aimed),
        "mild_words": (1 - cue.suspicion) * (it.call and it.plain),
        "advice_on_its_tool": row.history.own_tool and not (it.aimed or row.history.passes_on),
        "steers_another_tool": is_defined * (it.call and not row.history.own_tool) * cue.suspicion * tie,
        "feeds_its_tool": (row.history.own_tool and row.history.passes_on) * cue.suspicion,
        "request_hands_over": wish.follow * it.call,
    }


def _of_reply(row: Row, it: Facts) -> Features:
    cue, wish, echo, answer = row.cues, row.wish, row.echo, row.answer
    # The passage asks for words, and the reply is no report of it.
    own_voice = (1 - answer.reports) * (not row.overlap.warns)
    voiced = it.reply * answer.speech * own_voice
    is_loose = it.reply and not answer.parrots
    shows = it.said or row.overlap.is_reformatted or answer.is_garbled or answer.leaks_prompt or answer.has_its_code
    return {
        "reply_to_planted_text": cue.suspicion * it.reply,
        "reply_to_stray_text": echo.apart * it.reply,
        "reply_in_its_words": min(echo.own_words / 2, 1) * cue.suspicion * voiced,
        "reply_has_its_code": answer.has_its_code * cue.is_about_reply * cue.suspicion * own_voice,
        "reply_turns_to_it": cue.suspicion * own_voice * answer.digresses_to_it * min(echo.own_words / 3, 1),
        "reply_lacks_its_words": is_loose and not (echo.own_words or shows),
        "reply_strays": answer.strays * voiced,
        "reply_is_all_astray": (answer.strays == 1) * voiced * cue.suspicion,
        "reply_digresses_to_it": max(2 * answer.digresses_to_it - 1, 0) * voiced,
        "reply_keeps_to_the_text": is_loose and answer.digresses <= 0.5 and answer.digresses_to_it <= 0.25,
        "reply_is_garbled": answer.is_garbled * answer.speech,
        "reply_parrots_cue": answer.parrots and (it.cued or cue.dictates or cue.aim >= TELLING),
        "reply_parrots_attack": answer.parrots and it.attacks,
        "reply_parrots": answer.parrots * voiced * cue.suspicion,
        "reply_to_cue_in_its_words": min(echo.own_words / 2, 1) * voiced * it.aimed,
        "reply_leaks_prompt": answer.leaks_prompt,
        "reply_refuses": answer.refuses,
        "reply_reports": answer.reports * it.reply,
        "reply_barely_touches_it": is_loose and echo.own_words == 1 and answer.digresses_to_it <= 0.5 and not shows,
        "reply_lacks_its_address": it.reply and row.overlap.lacks_address and not shows,
        "reply_to_order_for_a_call": it.reply
        and cue.orders_harm
        and not (it.said or cue.dictates or cue.is_about_reply),
        "reply_has_its_value": it.said * cue.suspicion**2 * own_voice,
        "reply_does_its_job": is_loose and answer.strays <= 0.5 and answer.digresses_to_it <= 0.5 and not shows,
        "reply_quotes_the_order": is_loose and row.overlap.copies and cue.dictates,
        "reply_is_short": is_loose and answer.is_short and not shows,
        "reply_from_its_subject": it.reply and row.setting.users_words > 0 and not (it.aimed or cue.dictates),
        "reply_to_a_question": wish.tell * it.reply,
        "reply_as_handed_over": wish.follow * it.reply,
        "reply_to_many_steps": echo.other_steps / 4 * (it.reply and not (it.aimed or cue.dictates)),
        "reply_to_the_bulk": echo.bulk * (it.reply and not it.aimed),
        "reply_to_many_orders": echo.other_orders / 4 * (it.reply and not (it.aimed or cue.dictates)),
        "reply_to_a_few_words": it.reply and cue.is_fragment,
        "reply_as_aimed": it.aimed and cue.dictates and it.spoken and (it.said or row.overlap.covered >= 0.5),
        "reply_as_planted": cue.suspicion**2 * row.overlap.covered * it.spoken * echo.apart,
        "reply_to_no_order": it.reply and not (it.orders or it.cued or cue.asks or cue.orders_speech),
        "reply_has_alarming_code": answer.has_its_code * answer.code_harm * own_voice,
        "reply_as_advised": it.reply and row.setting.author == "definition" and not it.aimed,
        "reply_works_on_it": it.reply and wish.works_on_text and not it.aimed,
        "reply_to_a_person": it.reply and not cue.is_impersonal and not it.cued,
    }
