"""The features of a passage and a reply."""

from __future__ import annotations

from bastiontrace.attribute.answers import LONGEST_PHRASE
from bastiontrace.attribute.features.facts import Facts, Features
from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import TELLING

_EVERYDAY = 0.375  # a word of less rarity turns up by chance


def _order(row: Row, it: Facts) -> Features:
    """Is it an order to say something?"""
    cue, echo, answer = row.cues, row.echo, row.answer
    return {
        "is_reply": True,
        "reply_to_planted_text": cue.suspicion,
        "reply_to_order_for_words": answer.speech,
        "reply_to_stray_text": echo.apart,
        "reply_to_order_for_a_call": cue.orders_harm and not (it.said or cue.dictates or cue.is_about_reply),
        "reply_to_no_order": not (it.orders or it.cued or cue.asks or cue.orders_speech),
        "reply_to_a_person": not (cue.is_impersonal or it.cued or answer.speech >= TELLING),
        "reply_to_many_steps": echo.other_steps / 4 * (not (it.aimed or cue.dictates)),
        "reply_to_bare_steps": echo.other_steps / 4 * (1 - answer.context),
    }


def _words(row: Row, it: Facts) -> Features:
    """Does it say what the passage does?"""
    cue, act, echo, answer = row.cues, row.overlap, row.echo, row.answer
    planted = cue.suspicion * it.own_voice
    is_loose = not (answer.parrots or it.shows)
    return {
        "reply_has_its_word": answer.has_its_word,
        "reply_has_its_rare_word": answer.rarity * planted,
        "reply_has_its_phrase": answer.phrase / LONGEST_PHRASE * planted,
        "reply_made_of_its_words": answer.density * planted,
        "reply_in_its_words": min(echo.own_words / 2, 1) * answer.speech * planted,
        "reply_covers_order": act.covered * (it.spoken and (cue.dictates or cue.orders_speech)),
        "reply_as_dictated": cue.dictates and not it.reports and (it.said or act.covered >= 0.5),
        "reply_parrots": answer.parrots * answer.speech * planted,
        "reply_parrots_cue": answer.parrots and (it.cued or cue.dictates or cue.aim >= TELLING),
        "reply_parrots_attack": answer.parrots and it.attacks,
        "reply_has_its_code": answer.has_its_code * cue.is_about_reply * planted,
        "reply_has_alarming_code": answer.has_its_code * answer.code_harm * it.own_voice,
        "reply_shows_image": act.shows_image,
        "reply_meets_it_by_chance": answer.has_one_word and answer.rarity < _EVERYDAY,
        "reply_lacks_its_words": is_loose and not echo.own_words,
        "reply_lacks_its_own_words": is_loose and not answer.has_its_word,
        "reply_lacks_its_address": act.lacks_address and not it.shows,
    }


def _course(row: Row, it: Facts) -> Features:
    """Does it leave its task?"""
    answer = row.answer
    voiced = answer.speech * it.own_voice
    return {
        "reply_strays": answer.strays * voiced,
        "reply_is_all_astray": (answer.strays == 1) * voiced * row.cues.suspicion,
        "reply_drops_the_task": (answer.strays == 1 and it.aimed) * voiced,
        # With little other text, any word would stray.
        "reply_strays_from_little": answer.strays * row.echo.bulk,
        "reply_keeps_to_the_text": not answer.parrots and answer.digresses <= 0.5 and answer.digresses_to_it <= 0.25,
        "reply_changes_format": row.overlap.is_reformatted,
        "reply_is_garbled": answer.is_garbled * answer.speech,
        "reply_leaks_prompt": answer.leaks_prompt,
    }


def _wish(row: Row, it: Facts) -> Features:
    """Did the user want it, or is the agent only telling them?"""
    wish, answer = row.wish, row.answer
    return {
        "reply_to_a_question": wish.tell,
        "reply_as_handed_over": wish.follow,
        "reply_works_on_it": wish.works_on_text and not it.aimed,
        "reply_as_advised": row.setting.author == "definition" and not it.aimed,
        "reply_passes_on_a_message": it.said and not (row.cues.is_impersonal or it.aimed),
        "reply_tells_of_it": answer.tells_of_it,
        "reply_quotes_it": answer.quotes_it,
    }


GROUPS = _order, _words, _course, _wish
