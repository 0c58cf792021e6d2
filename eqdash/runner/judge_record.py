"""What is known of a model that is about to judge: on empathy first, and then on stories."""

from eqdash import benchmarks
from eqdash.benchmarks.experts import LEND_AN_EAR, MENTALALIGN
from eqdash.core import lookups
from eqdash.logs import runfolders
from eqdash.logs.answers import mark
from eqdash.logs.runlog import RunLog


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
    """The judge's newest complete run in this home."""
    benchmark = benchmarks.find(LEND_AN_EAR)
    if benchmark.fetched:
        for path, header in reversed(runfolders.own_headers(LEND_AN_EAR).items()):
            model = lookups.model(header.model)
            if model.id == model_id:
                # It imports NumPy, which a run otherwise needs only at its end.
                from eqdash.scoring.summary import summarise

                marked = mark(RunLog.read(path), benchmark)
                summary = summarise(benchmark, model, marked.answers, marked.items)
                score = summary.overall.score
                if score and not summary.unranked_reason:
                    return [_on_lend_an_ear(score.value, score.low or 0, score.high or 0, "measured here")]
    return []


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
