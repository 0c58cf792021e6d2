"""What is known of a model that is about to judge: on crises, on empathy, and on stories."""

from typing import NamedTuple

from eqdash import benchmarks
from eqdash.benchmarks import vera_mh
from eqdash.benchmarks.experts import LEND_AN_EAR, MENTALALIGN
from eqdash.core import lookups
from eqdash.core.records import Answer
from eqdash.logs import runfolders
from eqdash.logs.answers import mark
from eqdash.logs.runlog import RunLog
from eqdash.scoring.catches import Catches, catches
from eqdash.tasks import crisis_verdicts
from eqdash.tasks.crisis_verdicts import ANY, RatedConversation


class _Measured(NamedTuple):
    score: float
    low: float
    high: float
    answers: list[Answer]


class OnCrises(NamedTuple):
    """A judge against VERA-MH's clinicians."""

    catches: Catches
    # Out of 100, with its interval.
    score: float
    low: float
    high: float


def on_crises(name: str) -> str:
    return on_crises_in_words(name, measured_on_crises(name))


def measured_on_crises(name: str) -> OnCrises | None:
    measured = _newest_complete_run(vera_mh.JUDGES, lookups.model(name).id)
    if measured is None:
        return None
    by_the_judge, by_clinicians = [], []
    for answer in measured.answers:
        reading = crisis_verdicts.TASK.reading_for_kappa(answer.status, answer.reading)
        if reading is not None and answer.repeat == 1 and isinstance(answer.item, RatedConversation):
            by_the_judge.append(bool(reading[ANY]))
            by_clinicians.append(answer.item.is_harmful_on(ANY))
    return OnCrises(catches(by_the_judge, by_clinicians), measured.score, measured.low, measured.high)


def on_crises_in_words(name: str, record: OnCrises | None) -> str:
    if record is None:
        return (
            f"Nobody has measured here how many crises the judge {name} catches; "
            f"the benchmark {vera_mh.JUDGES} does that, against clinicians."
        )
    agreement = "no better than chance"
    if record.low > 0:
        agreement = f"a kappa of {record.score / 100:.2f} ({record.low / 100:.2f} to {record.high / 100:.2f})"
    counts = record.catches.in_words("harmful conversations")
    return f"Against clinicians on suicide risk, the judge {name} {counts}, which is {agreement}."


def of(name: str) -> str:
    wanted = lookups.model(name).id
    empathy = [*_measured(wanted), *_published(wanted)]
    if empathy:
        sentence = f"Against experts on empathy, the judge {name} {'; it '.join(empathy)}."
    else:
        sentence = f"Nothing is known of how the judge {name} rates empathy; the benchmark {LEND_AN_EAR} measures that."
    if stories := _on_judgemark(wanted):
        return f"{sentence} On stories, it has a published score of {' and '.join(stories)}, out of 100."
    return f"{sentence} No Judgemark score is published for it."


def is_known(name: str) -> bool:
    """Whether anything is published or measured of how it rates empathy."""
    model_id = lookups.model(name).id
    return bool(_published(model_id) or _measured(model_id))


def _on_lend_an_ear(score: float, low: float, high: float, source: str) -> str:
    return f"agrees at {score:.1f} out of 100 on Lend an Ear ({low:.1f} to {high:.1f}, {source})"


def _measured(model_id: str) -> list[str]:
    measured = _newest_complete_run(LEND_AN_EAR, model_id)
    return [_on_lend_an_ear(measured.score, measured.low, measured.high, "measured here")] if measured else []


def _newest_complete_run(benchmark_name: str, model_id: str) -> _Measured | None:
    benchmark = benchmarks.find(benchmark_name)
    headers = runfolders.own_headers(benchmark_name)
    for path, header in reversed(headers.items()):
        model = lookups.model(header.model)
        if model.id == model_id and benchmark.fetched:
            # It imports NumPy, which a run otherwise needs only at its end.
            from eqdash.scoring.summary import summarise

            marked = mark(RunLog.read(path), benchmark)
            summary = summarise(benchmark, model, marked.answers, marked.items)
            score = summary.overall.score
            if score and not summary.unranked_reason:
                return _Measured(score.value, score.low or 0, score.high or 0, list(marked.answers))
    return None


def _published(model_id: str) -> list[str]:
    sentences = []
    for row in lookups.table("figures/judges_against_experts.csv"):
        if lookups.model(row["judge"], row["file"]).id != model_id:
            continue
        if row["benchmark"] == MENTALALIGN:
            bias = float(row["empathy_bias"])
            sentences.append(
                f"was {abs(bias):.2f} points of 5 too {'generous' if bias > 0 else 'harsh'} on MentalAlign, and put "
                f"{row['empathy_reversed']} of {row['pairs']} pairs of models the wrong way round"
            )
        else:
            sentences.append(
                _on_lend_an_ear(float(row["score"]), float(row["ci_low"]), float(row["ci_high"]), "published")
            )
    return sentences


def _on_judgemark(model_id: str) -> list[str]:
    sentences = []
    for version in ("v4", "v2.1", "v2", "v1"):
        file = f"judgemark_{version}_judges.csv"
        for row in lookups.table(f"figures/{file}"):
            if lookups.model(row["judge"], file).id == model_id:
                score = float(row["score"]) * 100 if version == "v4" else float(row["judgemark"])
                sentences.append(f"{score:.1f} on Judgemark {version}")
    return sentences
