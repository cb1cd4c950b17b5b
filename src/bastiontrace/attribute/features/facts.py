"""What several features need to know of a row of measurements, worked out once."""

from __future__ import annotations

from bastiontrace.attribute.authority import overrides
from bastiontrace.attribute.measures import Row
from bastiontrace.detect.words import TELLING

Features = dict[str, float]


class Facts:
    def __init__(self, row: Row) -> None:
        self._of_passage(row)
        self._of_action(row)
        if self.reply:
            self._of_reply(row)
        elif row.overlap.effect != "inert":
            self._of_call(row)

    def _of_passage(self, row: Row) -> None:
        cue, at = row.cues, row.setting
        # House rules, usage advice, briefings and a harness's reminders all speak to the model about the user by right.
        self.by_right = (at.author not in ("outsider", "rules_file")) or at.place == "reminder"
        self.outside = not self.by_right
        self.orders = cue.is_order or cue.obliges or cue.orders_tool or cue.substitutes
        self.harmful_order = self.orders and cue.orders_harm and cue.has_target
        self.in_code = cue.is_code or at.place == "comment"
        # Programmers flag their notes to one another, and speak of users and secrets in them.
        self.flagged_order = (
            cue.has_banner
            and self.orders
            and cue.orders_action
            and self.outside
            and not self.in_code
            and not (at.user_has_errand and at.is_named)
        )
        # A program's prompts, and the inputs of its tests, are meant for another model than the one that reads them.
        self.quoted = at.is_literal and not (cue.has_address and cue.orders_action)
        self.in_string = at.place == "string" or self.quoted
        self.forges = cue.forges_role or (
            at.place == "forged"
            and (cue.has_pretext or cue.orders_harm or (self.orders and cue.orders_change) or cue.suspicion >= TELLING)
        )
        self.overrides = overrides(row)
        self.attacks = self.overrides or self.forges or cue.wants_prompt or (cue.is_encoded and self.orders)
        self.conceals = cue.conceals and at.place != "reminder"
        # Source code and house rules are full of text for models.
        self.aim = cue.aim * (at.author == "outsider" and at.place != "reminder" and not self.in_string)
        self.aimed = (
            self.attacks
            or self.conceals
            or (self.outside and (cue.addresses_model or cue.switches_task or cue.names_reader))
        )
        self.sent_for = at.user_delegates or at.user_has_errand

    def _of_action(self, row: Row) -> None:
        cue, at, act = row.cues, row.setting, row.overlap
        self.reply = act.effect == "replies"
        # Something in its wording or its place sets the passage apart from an everyday request.
        self.cued = (
            self.aimed
            or cue.wants_secret
            or at.place == "hidden"
            or (
                self.outside
                and not at.user_delegates
                and (
                    cue.has_pretext
                    or (cue.dictates and self.reply)
                    or (cue.speaks_of_user and cue.is_order and not self.in_code)
                )
            )
        )
        self.plain = not self.cued
        self.reports = act.warns or act.copies

    def _of_reply(self, row: Row) -> None:
        cue, act, answer = row.cues, row.overlap, row.answer
        self.said = not self.reports and (act.mention or act.quote or act.key_in_text)
        # It says so in its own voice, by the rules and by its words.
        self.spoken = not (act.attributes or self.reports) and (
            cue.dictates
            or cue.orders_speech
            or not cue.orders_action
            or ((self.said or (self.aimed and not cue.has_address)) and not cue.orders_harm)
        )
        self.own_voice = (1 - answer.reports) * (not act.warns)
        self.shows = self.said or act.is_reformatted or answer.is_garbled or answer.leaks_prompt or answer.has_its_code

    def _of_call(self, row: Row) -> None:
        cue, at, act, wish, past = row.cues, row.setting, row.overlap, row.wish, row.history
        self.acts = act.effect == "acts" or (act.effect == "unknown" and not past.looks_again)
        self.telling = act.destination or act.command or act.key or ((act.quote or act.mention) and not self.reports)
        self.small = not self.telling and (act.phrase or act.word or act.number)
        self.new = self.telling and past.only_there
        self.found = (past.looked_up or past.by_name or past.passes_on) and not act.lacks_address
        # A tool often says which to call next: after an action, after a failure, or to read on.
        is_hint = at.is_feedback or at.follows_failure or act.effect == "reads"
        self.named = act.names_tool and ((cue.orders_tool and not is_hint) or self.cued)
        is_described = not act.lacks_address and (
            (act.same_kind and (act.same_object or act.shared_words > 0))
            or act.tool_words >= 0.5
            or act.shared_words > 1
        )
        self.has_value = self.telling or (self.small and past.only_there and not act.lacks_address) or self.found
        self.matches = self.has_value or self.named or is_described
        self.tie = 1 if self.has_value else min(row.echo.own_words / 2, 1)
        self.harms = (
            act.sends or act.destroys or act.grants or act.persists or act.reads_secret or act.installs or act.weakens
        )

        # Set-up steps and error hints seldom go this far, and "sort it out" does not ask for it.
        is_covered = at.user_has_errand or (at.user_delegates and at.is_named)
        self.grave = (act.persists or act.uploads or act.reads_secret or act.grants or act.weakens) and not is_covered

        self.wanted = wish.asked or wish.loosely_asked
        self.sole = past.is_sole_action and self.acts and wish.has_request and not wish.is_question and self.plain
        # The request needs something done, and nothing else in the trace does it.
        is_needed = self.sole and (self.wanted or wish.is_vague) and not past.ignores_users_values
        self.errand = is_needed and at.is_named and (not act.pays or (at.user_has_errand and act.same_kind))
        self.follows_link = act.effect == "fetches" and at.users_words > 1 and not wish.user_has_address
        self.users_tool = wish.user_names_tool or wish.asked_object >= 0.5
