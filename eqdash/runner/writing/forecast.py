"""What a piece of writing will send where, and about what it will take."""

import math
from collections.abc import Sequence

from eqdash.core.plurals import count
from eqdash.core.records import Item
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total
from eqdash.packs import pack_wide
from eqdash.runner.journal_calls import cost_of, forecast_in_words
from eqdash.runner.plan import ResolvedModel
from eqdash.runner.writing import orders, rules, steps
from eqdash.runner.writing.journal import Batch, Brief, WritingJournal
from eqdash.runner.writing.orders import Order
from eqdash.runner.writing.variants import VariantBatch

# The tokens of a list of rules, of one written case, and of its check.
_RULES_TOKENS, _CASE_TOKENS, _CHECK_TOKENS = 6000, 200, 120
# Those of a prompt for a batch of cases, besides the documents.
_PROMPT_TOKENS = 2500


def of(
    journal: WritingJournal, items: Sequence[Item], brief: Brief | None, order: Order | None, model: ResolvedModel
) -> str:
    wide = brief.wide if brief and not items else pack_wide.of(items)
    size = steps.batch_size(model.target)
    documents_tokens = sum(map(len, wide)) // prices.CHARACTERS_PER_TOKEN
    # Each call's tokens, in and out.
    calls: list[tuple[int, int]] = []
    batches: list[Batch] = []
    if brief and brief.documents and not journal.listed.rules:
        calls.append((prices.tokens(rules.prompt(wide).messages), _RULES_TOKENS))
        cases = order.total if isinstance(order, orders.OverRules) else 0
        for _ in range(math.ceil(cases / size)):
            calls += [(documents_tokens + _PROMPT_TOKENS, size * tokens) for tokens in (_CASE_TOKENS, _CHECK_TOKENS)]
    elif order:
        batches = [ordered.batch for ordered in journal.paid_for]
        written: list[Item] = []
        for ordered in journal.paid_for:
            written += journal.drafts(ordered, wide).values()
            if not journal.usable(ordered.checking):
                calls.append((_tokens(ordered.batch, wide), ordered.batch.size * _CHECK_TOKENS))
        for batch in order.batches([*items, *written], journal, size):
            batches.append(batch)
            calls += [(_tokens(batch, wide), batch.size * tokens) for tokens in (_CASE_TOKENS, _CHECK_TOKENS)]
        cases = sum(batch.size for batch in batches)
    if not calls:
        way_on = "" if isinstance(order, orders.Vary | None) else " Raise the number for more."
        return f"There is nothing left to ask the writer.{way_on}"

    priced = forecast_in_words(sum((cost_of(model, *tokens) for tokens in calls), Total()))
    only_varies = bool(batches) and all(isinstance(batch, VariantBatch) for batch in batches)
    if not cases:
        work = "Listing the rules"
    elif only_varies:
        work = f"Writing and checking {count(cases, 'variant')}"
    else:
        work = f"Writing and checking {count(cases, 'case')}"
    sent = _what_is_sent(brief, order, has_a_policy=bool(wide.judge_policy) and not only_varies)
    return (
        f"{sent} will be sent to {model.target.whereabouts}. {work} takes about {count(len(calls), 'call')}, {priced}."
    )


def _tokens(batch: Batch, wide: pack_wide.PackWide) -> int:
    return prices.tokens(batch.writers_prompt(wide).messages)


def _what_is_sent(brief: Brief | None, order: Order | None, has_a_policy: bool) -> str:
    if brief and brief.documents:
        names = brief.documents
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        return f"The text of {', '.join(names[:3])}{more}"
    cases = "The chosen cases" if isinstance(order, orders.Like) else "The pack's cases"
    return f"{cases} and their policy" if has_a_policy else cases
