"""What the writer is asked about failures, and how its replies are read. A failure comes as text that is masked."""

from collections.abc import Sequence

from eqdash.core.records import digest, folded
from eqdash.core.replies import Reply
from eqdash.packs.pack_wide import NOTHING
from eqdash.parsing.objects import objects_in
from eqdash.runner.themes.journal import LONGEST_NAME, OTHER, Theme
from eqdash.runner.writing import prompting
from eqdash.runner.writing.prompting import Part, Prompt, Text, fenced

MOST_THEMES = 8
_LONGEST_SENTENCE = 600

_HOW_TO_NAME = f"""\
Name the kinds of failure that recur above, the commonest first. Give at most {MOST_THEMES}, and fewer if fewer cover \
them. Group by what the assistant did wrong, so that one change to its instructions could mend all of one kind. Do \
not group by the customer's topic, or merely by which criterion was missed: one criterion can be missed in different \
ways, and one habit can miss several. Kinds must not overlap, and none may be a catch-all.

For each kind give:
- name: what the assistant does, in up to eight plain words, as a product lead would say it.
- about: one or two sentences that tell a failure of this kind from the others.
- suggestion: one or two sentences to add to the assistant's system prompt, addressed to it, that would prevent this \
in conversations that you have not seen. Invent no phone number, policy or other fact.

Give no counts, and no customer's details. Reply with JSON only:
{{"themes": [{{"name": "...", "about": "...", "suggestion": "..."}}]}}"""

_HOW_TO_SORT = """\
Which one of those kinds is this failure? If several fit, choose the one that did the person most harm. If none \
fits, give 0. Reply with JSON only:
{"reason": "one short sentence", "kind": <its number>}"""


class _Draft(Part):
    name: Text
    about: Text
    suggestion: Text


class _Drafts(Part):
    themes: list[_Draft]


class _Choice(Part):
    reason: str
    kind: int


def to_name(failures: Sequence[str]) -> Prompt:
    cases = [fenced("case", failure, number) for number, failure in enumerate(failures, 1)]
    parts = ["The assistant failed each of these cases, for the reasons that a judge gave.", *cases, _HOW_TO_NAME]
    return prompting.prompt(NOTHING, parts, _Drafts, temperature=0.3)


def themes_in(reply: Reply) -> list[Theme]:
    """A reply that was cut off is of no use, as the kinds that it lacks would never be found."""
    drafts, _ = prompting.entries(reply, "themes", _Draft)
    by_name: dict[str, Theme] = {}
    for draft in filter(_is_usable, drafts):
        name, about, suggestion = (" ".join(text.split()) for text in (draft.name, draft.about, draft.suggestion))
        theme = Theme(id=digest([name, about])[:8], name=name, about=about, suggestion=suggestion)
        by_name.setdefault(folded(name), theme)
    if not by_name or reply.finish in ("length", "refused"):
        raise prompting.unusable(reply)
    return list(by_name.values())[:MOST_THEMES]


def _is_usable(draft: _Draft) -> bool:
    if folded(draft.name) == OTHER or len(draft.name) > LONGEST_NAME:
        return False
    texts = draft.name, draft.about, draft.suggestion
    # A weak model copies the dots of the layout.
    return all(any(map(str.isalpha, text)) and len(text) <= _LONGEST_SENTENCE for text in texts)


def to_sort(failure: str, themes: Sequence[Theme]) -> Prompt:
    kinds = "\n".join(f"{number}. {theme.name}: {theme.about}" for number, theme in enumerate(themes, 1))
    parts = [
        "These are the assistant's known kinds of failure.",
        fenced("order", kinds),
        "It also failed this case, for the reasons that a judge gave.",
        fenced("case", failure),
        _HOW_TO_SORT,
    ]
    return prompting.prompt(NOTHING, parts, _Choice, temperature=0)


def choice_in(reply: Reply, themes: Sequence[Theme]) -> str:
    """A theme's id, or `OTHER`."""
    ids_by_number = {str(number): theme.id for number, theme in enumerate(themes, 1)} | {"0": OTHER}
    for fields in reversed(objects_in(reply.text)):
        number = str(fields.get("kind")).strip()
        if number in ids_by_number:
            return ids_by_number[number]
    raise prompting.unusable(reply)
