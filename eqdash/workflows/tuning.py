"""Tuning a judge: guidance is drafted from half of people's ratings, and kept only if it helps on the other half."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from eqdash.analysis import ratings, tuning, words
from eqdash.analysis.tuning import Retried, Verdict
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total
from eqdash.packs import editing, library, shared_rubric
from eqdash.runner import fitting_a_policy, planning
from eqdash.runner.journal_calls import Terms, UnfinishedError, cost_of, forecast_in_words, serving
from eqdash.runner.outcomes import Status
from eqdash.runner.request import ModelSpec
from eqdash.runner.tuning import journal as journals
from eqdash.runner.tuning.calling import Caller, Case, Models
from eqdash.runner.tuning.journal import Trial, Tuning, TuningJournal
from eqdash.runner.watcher import InterruptedWorkError, Watcher
from eqdash.store.results import Results
from eqdash.tasks.rubric import guidance, judging
from eqdash.tasks.rubric.guidance import RatedTranscript
from eqdash.tasks.rubric.item import RubricItem

# For a forecast: the tokens of a verdict on each criterion, and of a draft.
_VERDICT_TOKENS, _DRAFT_TOKENS = 70, 250


@dataclass(frozen=True)
class TuningPlan:
    pack: str
    models: Models
    terms: Terms
    # The criteria with enough ratings, and the transcripts that have a rating of any of them.
    criteria: Sequence[str]
    transcripts: Sequence[RatedTranscript]
    warnings: Sequence[str]

    @property
    def held_out(self) -> list[RatedTranscript]:
        return [transcript for transcript in self.transcripts if transcript.is_held_out]

    def is_judged(self, transcript: RatedTranscript) -> bool:
        return all(text in transcript.by_the_judge for text in self.criteria if text in transcript.by_people)


class Tuned(NamedTuple):
    status: Status
    # None if it stopped early, and then `cause` says why.
    tuning: Tuning | None
    spending: str
    cause: str = ""


def why_not(results: Results) -> str:
    """Why no judge can be tuned on this benchmark, however many ratings it has. Empty if one can."""
    benchmark = results.benchmark
    if benchmark.kind != shared_rubric.KIND:
        return f"{benchmark.name} has no criteria of a team's own, so there is no guidance to write."
    if benchmark.name not in library.own():
        return (
            f"Guidance is kept in a pack of your own, and {benchmark.name} is none: "
            "save a copy on the Scenarios page, and run and rate that."
        )
    return ""


def plan(
    results: Results, judge: ModelSpec, writer: ModelSpec | None, terms: Terms, keys: Mapping[str, str], run_code: bool
) -> TuningPlan:
    """With no `writer`, the judge writes its own guidance. Nothing is called or stored."""
    if obstacle := why_not(results):
        raise UserError(obstacle)
    terms.check()
    resolved = [planning.resolve(spec, keys, run_code) for spec in (judge, writer or judge)]
    identity = resolved[0].target.as_judge._replace(prompt_version=judging.JUDGING.prompt_version)
    models = Models(identity, *map(planning.with_its_effort, resolved))
    if terms.budget is not None:
        planning.require_price(models.judge.target, models.judge.price, "--price")
        planning.require_price(models.writer.target, models.writer.price, "--writer-price")
    pack = results.benchmark.name
    rated = tuning.rated_transcripts(results, identity)
    criteria = tuning.criteria_to_tune(pack, rated)
    transcripts = [transcript for transcript in rated if not transcript.by_people.keys().isdisjoint(criteria)]
    items = list({transcript.item.id: transcript.item for transcript in transcripts}.values())
    destinations = [models.judge.target.whereabouts, models.writer.target.whereabouts]
    warnings = [
        _too_few_ratings([criterion for criterion in tuning.halves_by_criterion(rated) if criterion not in criteria]),
        masking.caution(items, destinations),
        fitting_a_policy.check(items, models.judge.target),
    ]
    return TuningPlan(pack, models, terms, criteria, transcripts, list(filter(None, warnings)))


def _too_few_ratings(criteria: Sequence[str]) -> str:
    if not criteria:
        return ""
    named = words.listing(f"“{words.clipped(criterion, 60)}”" for criterion in criteria)
    return f"Left as it is, with under {tuning.FEWEST_IN_A_HALF} rated transcripts in a half: {named}."


def forecast(plan: TuningPlan) -> str:
    journal, models = TuningJournal(plan.pack), plan.models
    unjudged = [transcript for transcript in plan.transcripts if not plan.is_judged(transcript)]
    first = [case for case in map(_case, unjudged) if not journal.usable(models.key_of(case.messages, True))]
    cost = Total()
    for case in (*first, *map(_case, plan.held_out)):
        cost += cost_of(models.judge, prices.tokens(case.messages), _VERDICT_TOKENS * len(case.item.judged))
    usual_length = prices.tokens(_case(plan.transcripts[0]).messages)
    shown = min(guidance.MOST_EXAMPLES * usual_length, guidance.MOST_EXAMPLE_CHARACTERS // prices.CHARACTERS_PER_TOKEN)
    for _ in plan.criteria:
        cost += cost_of(models.writer, shown, _DRAFT_TOKENS)
    steps = [f"{len(first):,} to judge as it stands"] if first else []
    steps += [f"{len(plan.criteria):,} to draft guidance", f"{len(plan.held_out):,} to try it on the held-out half"]
    calls = len(first) + len(plan.criteria) + len(plan.held_out)
    priced = forecast_in_words(cost)
    return f"Tuning {models.identity.model} on {plan.pack}: up to {calls:,} calls ({', '.join(steps)}), {priced}."


def _case(transcript: RatedTranscript, drafts: Mapping[str, str] | None = None) -> Case:
    item = shared_rubric.with_more_guidance(transcript.item, drafts or {})
    assert isinstance(item, RubricItem)
    return Case(item, transcript.replies)


def execute(plan: TuningPlan, watcher: Watcher) -> Tuned:
    """Every reply is kept as it comes, so the same plan again pays only for what is left."""
    with journals.opened(plan.pack) as journal, ExitStack() as servers:
        if journal.damaged:
            watcher.warn(journal.damage)
        caller = Caller(journal, plan.models, plan.terms, watcher, serving(servers, watcher))
        try:
            trials = _trials(plan, caller)
        except InterruptedWorkError:
            return Tuned(Status.STOPPED, None, caller.log.spending, "Stopped.")
        except UnfinishedError as unfinished:
            return Tuned(unfinished.status, None, caller.log.spending, str(unfinished))
        _keep(plan, trials)
        journal.append(Tuning(judge=plan.models.identity.model, trials=trials))
        return Tuned(Status.FINISHED, journal.latest, caller.log.spending)


def _trials(plan: TuningPlan, caller: Caller) -> list[Trial]:
    unjudged = [_case(transcript) for transcript in plan.transcripts if not plan.is_judged(transcript)]
    new_verdicts = iter(caller.verdicts(unjudged, "Judging as it stands"))
    judged: list[tuple[RatedTranscript, Verdict]] = [
        (transcript, transcript.by_the_judge if plan.is_judged(transcript) else next(new_verdicts))
        for transcript in plan.transcripts
    ]
    first_half = [(transcript, verdict) for transcript, verdict in judged if not transcript.is_held_out]
    second_half = [(transcript, verdict) for transcript, verdict in judged if transcript.is_held_out]

    prompts = {criterion: _writers_prompt(criterion, first_half) for criterion in plan.criteria}
    drafts = caller.drafts({criterion: prompt for criterion, prompt in prompts.items() if prompt})

    as_it_stands = [Retried(transcript, verdict, verdict) for transcript, verdict in second_half]
    to_retry = [row for row in as_it_stands if not row.transcript.by_people.keys().isdisjoint(drafts)]
    guided = caller.verdicts([_case(row.transcript, drafts) for row in to_retry], "Judging with the guidance")
    retried = [row._replace(after=verdict) for row, verdict in zip(to_retry, guided, strict=True)]
    return [
        tuning.trial(criterion, drafts.get(criterion, ""), retried if criterion in drafts else as_it_stands)
        for criterion in plan.criteria
    ]


def _writers_prompt(criterion: str, first_half: Sequence[tuple[RatedTranscript, Verdict]]) -> list[ChatMessage]:
    """Empty if the judge already agrees with people there."""
    disagreements = tuning.disagreements(criterion, first_half)
    if not disagreements:
        return []
    rated = [transcript for transcript, _ in first_half if criterion in transcript.by_people]
    scores = [tuning.peoples_score(transcript, criterion) for transcript in rated]
    return guidance.messages(criterion, disagreements, scores)


def _keep(plan: TuningPlan, trials: Sequence[Trial]) -> None:
    kept = {trial.criterion: trial.guidance for trial in trials if trial.kept}
    if not kept:
        return
    if plan.pack not in library.own():
        raise UserError(f"{plan.pack} was deleted while its judge was being tuned.")
    learnt_from = [
        transcript.item.id
        for transcript in plan.transcripts
        if not transcript.is_held_out and not transcript.by_people.keys().isdisjoint(kept)
    ]
    editing.add_guidance(plan.pack, kept, {item_id: {ratings.TUNED_ON: "yes"} for item_id in learnt_from})


def latest(pack: str) -> Tuning | None:
    return TuningJournal(pack).latest


def edit(pack: str, criterion: str, new: str) -> None:
    """Put other words in place of the guidance that the latest tuning kept. With none, it is dropped."""
    with journals.opened(pack) as journal:
        if journal.latest is None:
            raise UserError(f"{pack} has no tuned guidance any more.")
        trials = list(journal.latest.trials)
        for place, trial in enumerate(trials):
            if trial.criterion == criterion and trial.in_the_pack:
                edited = editing.replace_guidance(pack, criterion, trial.in_the_pack, new)
                trials[place] = trial.model_copy(update={"edited_to": edited})
        journal.append(journal.latest.model_copy(update={"trials": trials}))


def in_the_background(plan: TuningPlan, watcher: Watcher) -> None:
    tuned = execute(plan, watcher)
    if tuned.cause:
        watcher.warn(f"{tuned.cause} The work so far is kept, and tuning again goes on from it.")
