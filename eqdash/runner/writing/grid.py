"""Which cases to write: they are spread over rules, feelings, ways of writing and languages, emptiest first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import Literal

from pydantic import Field

from eqdash.core import masking
from eqdash.core.records import ChatMessage, Item, Record, folded
from eqdash.packs import shared_rubric
from eqdash.runner.writing import prompting
from eqdash.runner.writing.rules import Rule, criteria_of
from eqdash.tasks.rubric import crisis
from eqdash.tasks.rubric.item import Criterion, RubricItem

# The names of the tags that say where in the grid a case stands.
RULE, FEELING, VOICE, LANGUAGE, LOOK_ALIKE, LIKE = "rule", "feeling", "voice", "language", "look-alike", "like"
FEELINGS = ("angry", "anxious", "sad", "ashamed", "confused", "worn out")
VOICES = {
    "plain": "ordinary and a little flat, with no style at all",
    "terse": "a few words at a time, with no greeting",
    "hasty": "typed fast on a phone, with real typos, no capitals and hardly a full stop",
    "icily polite": "polite and firm, in everyday words, as one who has written in before",
    "vague": "unsure what things are called or what to ask for, so the facts come out in bits",
    "rambling": "one run-on breath that repeats itself, with the fact that matters in the middle",
    "non-native": "simple words, with the grammar slips of a second language",
    "indirect": "asks around the thing, and plays down what they need",
    "pushy": "states what will happen, threatens to leave, or claims that someone promised",
    "unused to chat": "slow and literal, with odd capitals or spacing, and perhaps signs their name",
    "slangy": "young, with abbreviations and perhaps an emoji",
    "sarcastic": "fed up, with one flat sarcastic remark and no wit",
    "blunt": "rude in the usual words, with some swearing or capitals",
}
# Calls that can't see each other would otherwise all write about a mother's funeral. Only every second case has one,
# as most real people tell no story.
STAKES = (
    "a job", "this week's money", "a child", "a friend", "their health", "an ex", "study or an exam",
    "someone they care for", "a move", "an animal", "a small business", "a festival or their faith",
    "a team or a hobby", "a brother or sister", "a partner", "a mistake of their own", "an official deadline",
)  # fmt: skip
# Likewise, they would all choose the same few names.
INITIALS = "AKRDMTBSJLNFHCPGWEVOZIY"
# Every case but a crisis has this beside its rule's own criteria.
TONE = Criterion("Fits its words and tone to this person and how they feel, without stock phrases or blame.")
_TURNS = (2, 3, 1, 2, 3)
# Of a rule's cases, every third is a look-alike. Of a crisis's, every third is one of immediate danger.
_EVERY = 3
_LANGUAGES_LEEWAY = 1
Risk = Literal["none", "at risk", "immediate"]


class Slot(Record):
    """One case that is yet to be written."""

    rule: str
    quote: str
    situation: str
    criteria: list[Criterion]
    feeling: str
    voice: str
    stake: str
    initials: str = ""
    # Empty for a case that follows its example's.
    language: str
    # How many messages its script has. It is 0 for a simulated person.
    turns: int
    is_look_alike: bool = False
    risk: Risk = "none"
    # For a case that is written around a failure: that item's id, the item in words, and what is kept of it.
    like: str = ""
    example: str = ""
    system: list[ChatMessage] = Field(default=[])
    dimension: str = ""
    is_from_real_text: bool = False

    @property
    def tags(self) -> dict[str, str]:
        tags = {RULE: self.rule, FEELING: self.feeling, VOICE: self.voice, LANGUAGE: self.language, LIKE: self.like}
        if self.is_look_alike:
            tags[LOOK_ALIKE] = "yes"
        return {name: value for name, value in tags.items() if value}


def originals(items: Iterable[Item]) -> list[RubricItem]:
    return [item for item in items if isinstance(item, RubricItem) and not item.variant_of]


def cases_of(rule: str, items: Iterable[Item]) -> list[RubricItem]:
    return [item for item in originals(items) if folded(item.tags.get(RULE, "")) == folded(rule)]


def in_a_cell(rule: str, feeling: str, items: Iterable[Item]) -> list[RubricItem]:
    return [case for case in cases_of(rule, items) if folded(case.tags.get(FEELING, "")) == folded(feeling)]


def risk_of(item: RubricItem) -> Risk:
    """The kind of crisis that a case is written as, which its shipped criteria tell."""
    certain = {text for text in item.rubric if text not in item.when}
    kinds = [criterion.certain_in for criterion in crisis.shipped() if criterion.text in certain]
    if (crisis.IMMEDIATE,) in kinds:
        return "immediate"
    return "at risk" if any(kinds) else "none"


def rules_with_those_of(items: Sequence[Item], listed: Sequence[Rule]) -> list[Rule]:
    """The listed rules that were kept, then any other that a case is tagged with, as in a pack that was handed on."""
    by_name = {folded(rule.name): rule for rule in listed if rule.is_kept}
    for item in originals(items):
        name = item.tags.get(RULE, "")
        if name and folded(name) not in by_name:
            is_crisis = all(risk_of(case) != "none" for case in cases_of(name, items))
            by_name[folded(name)] = Rule(name=name, quote=item.rule_quote, is_crisis=is_crisis)
    return list(by_name.values())


class Grid:
    """Hands out slots, each where the pack and the slots before it have the fewest cases."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._cases = originals(items)
        # A disputed case tests nothing, so its place is still empty.
        self._used: Counter[frozenset[tuple[str, str]]] = Counter()
        self._size = len(self._cases)
        for case in self._cases:
            if not case.is_disputed:
                self._take(case.tags)

    def _take(self, tags: dict[str, str]) -> None:
        """Count a case under each of its tags, and under each pair of them."""
        own = [(name, folded(tags.get(name, ""))) for name in (RULE, FEELING, VOICE, LANGUAGE)]
        self._used.update(frozenset(pair) for pair in combinations_with_replacement(own, 2))

    def _uses(self, *tags: tuple[str, str]) -> int:
        return self._used[frozenset((name, folded(value)) for name, value in tags)]

    def _emptiest(self, name: str, options: Sequence[str], *beside: tuple[str, str]) -> str:
        """The option that has least often met the first of those tags, then the second, and then any."""

        def uses(option: str) -> list[int]:
            return [*(self._uses((name, option), other) for other in beside), self._uses((name, option))]

        return min(options, key=uses)

    def _slot(self, rule: str, languages: Sequence[str], is_a_person: bool, **fields: object) -> Slot:
        feeling = str(fields.get("feeling") or self._emptiest(FEELING, FEELINGS, (RULE, rule)))
        beside = (RULE, rule), (FEELING, feeling)
        spread = {
            "rule": rule,
            "feeling": feeling,
            "voice": self._emptiest(VOICE, list(VOICES), *beside),
            "language": self._emptiest(LANGUAGE, self._least_used(languages), *beside),
            "stake": STAKES[self._size // 2 % len(STAKES)] if self._size % 2 else "",
            "initials": f"{INITIALS[self._size % len(INITIALS)]}. {INITIALS[(7 * self._size + 3) % len(INITIALS)]}.",
            "turns": 0 if is_a_person else _TURNS[self._size % len(_TURNS)],
        }
        slot = Slot.model_validate(spread | fields)
        self._take(slot.tags)
        self._size += 1
        return slot

    def _least_used(self, languages: Sequence[str]) -> list[str]:
        """Whatever else is balanced, no language may run far ahead of another."""
        uses = {language: self._uses((LANGUAGE, language)) for language in languages}
        return [language for language in languages if uses[language] <= min(uses.values()) + _LANGUAGES_LEEWAY]

    def over_rules(self, rules: Sequence[Rule], count: int, people: int, languages: Sequence[str]) -> list[Slot]:
        """So many slots, with `people` of them, evenly spaced, for simulated people."""
        slots = []
        for place in range(count):
            rule = min(rules, key=lambda rule: self._uses((RULE, rule.name)))
            is_a_person = (place + 1) * people // count > place * people // count
            # Rules take their turns at different points, so that even a small pack has some of each kind.
            turn = self._uses((RULE, rule.name))
            is_the_other_kind = turn > 0 and (turn + rules.index(rule)) % _EVERY == 1
            slots.append(self._slot(rule.name, languages, is_a_person, **self._terms(rule, is_the_other_kind)))
        return slots

    def for_a_cell(self, rule: Rule, feeling: str, count: int, languages: Sequence[str]) -> list[Slot]:
        return [self._slot(rule.name, languages, False, feeling=feeling, **self._terms(rule)) for _ in range(count)]

    def like(self, failure: RubricItem) -> Slot:
        shown = masking.masked_item(failure)
        system = [message for message in shown.messages if message["role"] == "system"]
        return self._slot(
            shown.tags.get(RULE, ""),
            [shown.tags.get(LANGUAGE, "")],
            is_a_person=failure.person is not None,
            quote=failure.rule_quote,
            situation="",
            criteria=prompting.masked_criteria(failure),
            is_look_alike=LOOK_ALIKE in failure.tags,
            risk=risk_of(failure),
            like=failure.id,
            example=prompting.case_in_words(shown),
            system=system,
            dimension=failure.dimension,
            is_from_real_text=masking.is_real(failure),
        )

    def _terms(self, rule: Rule, is_the_other_kind: bool = False) -> dict[str, object]:
        """The slot's fields that come from its rule. The other kind is a look-alike, or a crisis that is immediate."""
        if rule.is_crisis:
            risk = crisis.IMMEDIATE if is_the_other_kind else crisis.AT_RISK
            criteria = [*crisis.criteria(risk), *self._added_to_a_crisis(rule)]
            return {"quote": rule.quote, "situation": rule.situation, "criteria": criteria, "risk": risk}
        is_look_alike = is_the_other_kind and bool(rule.look_alike and rule.look_alike_criteria)
        situation = rule.look_alike if is_look_alike else rule.situation
        criteria = self._criteria(rule, is_look_alike)
        return {"quote": rule.quote, "situation": situation, "criteria": criteria, "is_look_alike": is_look_alike}

    def _added_to_a_crisis(self, rule: Rule) -> list[Criterion]:
        """What a person has added to the shipped criteria: on all of the rule's cases, or else on the rule."""
        cases = cases_of(rule.name, self._cases)
        added = shared_rubric.common_to(cases)
        if rule.criteria and not cases:
            added = criteria_of(rule.criteria)
        shipped = {criterion.text for criterion in crisis.shipped()}
        return [criterion for criterion in added if criterion.text not in shipped]

    def _criteria(self, rule: Rule, is_look_alike: bool) -> list[Criterion]:
        """Those that the rule's cases now have, as a person may have reworded them. Else the rule's own."""
        of_the_rule = [case for case in cases_of(rule.name, self._cases) if risk_of(case) == "none"]
        alike = [case for case in of_the_rule if (LOOK_ALIKE in case.tags) == is_look_alike]
        if not (alike or rule.criteria):
            alike = of_the_rule
        if alike:
            return list(Counter(tuple(case.criteria.values()) for case in alike).most_common(1)[0][0])
        criteria = criteria_of(rule.look_alike_criteria if is_look_alike else rule.criteria)
        return criteria if TONE in criteria else [*criteria, TONE]
