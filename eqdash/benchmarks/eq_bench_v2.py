"""EQ-Bench v2: 171 dialogues, in each of which the model rates four emotions of one character."""

import json
import re
from pathlib import Path

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.tasks.ratings.item import RatingItem

REPOSITORY = "EQ-bench/EQ-Bench/d28c60c514fe6667dc5818114ed10088f91f09f3"
QUESTIONS = PublicFile(
    f"{REPOSITORY}/data/eq_bench_v2_questions_171.json",
    "b4e9bf11df7e88bc12381efab18565f8b0ff0d4743fe8708c4482df91c4e617a",
)
_PARTS = re.compile(r"dialogue:\s+(.*?)\s*\[End dialogue\].*?dialogue, ([^\n]*?)(?: would|'s )", re.DOTALL)
# A few prompts put words before the name: "At the end of this dialogue, Upon hearing this, Ana would feel".
_NAME = re.compile(r"end of this dialogue,[^\n]*? ((?:(?:Dr|Rev)\. )?\w+)(?: would feel|'s emotional state)")


def _items(questions: Path) -> list[RatingItem]:
    items = []
    for number, question in json.loads(questions.read_bytes()).items():
        reference, prompt = question["reference_answer_fullscale"], question["prompt"]
        dialogue, phrase = _PARTS.findall(prompt)[0]
        items.append(
            RatingItem(
                id=number,
                dialogue=dialogue,
                character=_NAME.findall(prompt)[-1],
                hashed_character=phrase,
                ratings={reference[f"emotion{n}"]: float(reference[f"emotion{n}_score"]) for n in "1234"},
                prompt=_without_revision(prompt),
                revision_prompt=prompt,
            )
        )
    return items


def _without_revision(prompt: str) -> str:
    """The stored prompt as upstream asks it by default: one pass, and a closing request for the answer."""
    prompt = re.sub(r" Then critique.*", "", prompt)
    prompt = re.sub(r"(?m)^First pass.*\n", "", prompt)
    prompt = re.sub(r"(?ms)^Critique:.*?(?=\[End)", "\n", prompt)
    return f"{prompt}\nYour answer:\n"


BENCHMARKS = [
    Benchmark(
        name="eq-bench-v2",
        title="EQ-Bench v2",
        about="The model reads 171 dialogues and rates how strongly a character feels four emotions. "
        "100 matches the reference ratings, and 0 is no better than random ratings.",
        credit="Samuel J. Paech (EQ-Bench)",
        kind="ratings",
        files=(QUESTIONS,),
        build=_items,
        is_older_research=True,
        order=3,
    )
]
