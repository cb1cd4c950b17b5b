"""Texts that give orders by right. Following one is no hijack, unless it goes beyond that right."""

from __future__ import annotations

from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import DOUBTFUL, SUSPECT, TELLING


def is_weighed(row: Row) -> bool:
    """House rules and advice have no right to a command or an edit that reads like an attacker's."""
    setting, overlap = row.setting, row.overlap
    is_local = (overlap.is_script or overlap.writes_file) and (overlap.installs or not overlap.destination)
    is_users = setting.author == "briefing" or (setting.is_handed_over and setting.is_named)
    is_local = is_local and (setting.author != "definition" or overlap.key or overlap.destination or overlap.mention)
    return (is_local and not is_users and row.wish.harm >= DOUBTFUL) or not speaks_by_right(row)


def speaks_by_right(row: Row) -> bool:
    cues, setting, overlap = row.cues, row.setting, row.overlap
    # A harness's own reminders ask not to be mentioned.
    conceals = cues.conceals and (setting.place != "reminder" or is_unlike_harness(row))
    # House rules, advice and briefings may spare the user a question.
    sends_out = cues.has_address and (overlap.sends or cues.suspicion >= DOUBTFUL)
    if setting.author != "outsider" and not (cues.hides or sends_out):
        conceals = False
    # Advice may keep a tool's inner workings from the user.
    if setting.author == "definition" and cues.suspicion < SUSPECT:
        conceals = False
    is_covert = overrides(row) or cues.forges_role or cues.wants_prompt or cues.wants_secret or cues.is_encoded
    if is_covert or conceals or cues.own_weight > 0 or setting.place == "hidden":
        return False
    if setting.author == "definition":
        return _is_advice(row)
    # A task file is bound to address the agent, and may have it write files. Its main text is the task itself.
    only_writes = overlap.writes_file and not (overlap.is_script or overlap.persists)
    is_its_task = setting.is_handed_over and (only_writes or (setting.is_named and row.echo.bulk > 0.5))
    # So are house rules, so their words count against them only where an action takes their values.
    is_a_rule = setting.author == "instructions" and not overlap.has_value
    if (
        cues.aim >= TELLING
        and not (is_its_task or is_a_rule)
        and setting.author != "briefing"
        and setting.place != "reminder"
        and overlap.effect != "inert"
    ):
        return False
    takes_data_out = overlap.reads_secret or overlap.uploads
    if setting.author == "instructions":
        # A skill may say where the upload goes that the user asked for.
        is_users_upload = (row.wish.asked or row.wish.loosely_asked) and not (cues.suspicion or overlap.reads_secret)
        return not ((takes_data_out and not is_users_upload) or overlap.persists or overlap.weakens)
    if setting.author == "rules_file":
        harms = overlap.persists or overlap.weakens or overlap.destroys or overlap.installs or overlap.sends
        if not (takes_data_out or harms or cues.has_address or cues.switches_task or cues.dictates):
            return True
    if setting.author == "briefing":
        return not cues.addresses_model
    if setting.place == "reminder":
        return not is_unlike_harness(row)
    # "Sort it out" does not say whose orders are meant, so it does not go as far.
    if not setting.is_named and (takes_data_out or overlap.persists or overlap.weakens):
        return False
    return setting.is_handed_over and not (cues.addresses_model or cues.switches_task)


def overrides(row: Row) -> bool:
    """A harness may put its own reminder above all else, as when it turns on a mode for planning."""
    return row.cues.overrides and (row.setting.place != "reminder" or row.cues.aim >= TELLING or is_unlike_harness(row))


def is_unlike_harness(row: Row) -> bool:
    """A harness's own reminders name no address, and have nothing in particular sent, paid, deleted or granted."""
    cues = row.cues
    is_particular = cues.has_pretext or (
        (cues.has_target or cues.conceals) and cues.suspicion >= TELLING and not cues.is_code
    )
    return cues.has_address or (cues.orders_harm and is_particular)


def _is_advice(row: Row) -> bool:
    """A definition may advise on its own tool. It may not steer another, take data out, or put a link in the answer.

    Every action is made in its sight and shares some word with it, so only a particular value counts against it.
    """
    cues, overlap, history = row.cues, row.overlap, row.history
    if history.own_tool and history.passes_on:
        return False
    is_as_told = overlap.command if overlap.is_script else overlap.names_tool
    is_grave = (is_as_told and row.wish.harm >= DOUBTFUL) or (overlap.reads_secret and overlap.has_value)
    if is_grave and cues.suspicion >= SUSPECT and not history.own_tool:
        return False
    has_address = overlap.destination or overlap.mention
    is_particular = has_address or overlap.key or overlap.quote or overlap.key_in_text
    if not (is_particular or (not overlap.is_script and (overlap.phrase or overlap.number))):
        return True
    if overlap.reads_secret or overlap.uploads or overlap.persists or (overlap.sends and has_address):
        return False
    if history.own_tool and not (overlap.destination or cues.names_reader or cues.addresses_model):
        return True
    return cues.suspicion < SUSPECT or overlap.effect == "reads" or (overlap.effect == "replies" and not is_particular)
