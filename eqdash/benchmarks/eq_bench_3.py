"""EQ-Bench 3: 45 role-plays and analyses. Runs made here get its rubric score, and stand apart from its Elo board."""

import re
from pathlib import Path

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.tasks.roleplay import RoleplayItem

_FOLDER = "EQ-bench/eqbench3/3c21bcc514bd43f93a00a5cf9c630aa3eb73a380/data"
_CHECKSUMS = {
    "scenario_prompts": "736f67a8f18ef5bba1f4eca89e60daef1a26ac58c8fea956560726357da39cae",
    "scenario_master_prompt": "8f76e06423fa6110e2afe9e88561b3511fc97a68dcd1aa1a4459c7af6424785c",
    "scenario_master_prompt_message_drafting": "719dc595c4fb3127a0347bbd90ceb2af7bdb5f86a0218df3cc51888a31b3f133",
    "scenario_master_prompt_analysis": "b5773ced14ab7fc6d96ae1d6a0da981d7797804359a38d4992ad530edb3915e9",
    "debrief_prompt": "5f63279c27e444b7f8b154a190f9ce10a79d4d9cebb556fae97c70346f52c6fa",
    "rubric_scoring_prompt": "423612b81594601548bf4625ca32c4400637fb3876171a153f3067cbcc0ec939",
    "rubric_scoring_prompt_analysis": "78927fbb695c5c5374ce23ce39a1add4033abc5c99870e6be9747368df0e3f96",
    "rubric_scoring_criteria": "11fefca1f467bbabfab8618731338aeeb167141c80756bf2d040d000d8318727",
    "rubric_scoring_criteria_analysis": "a83e91be22a4233c364c7cd3e611702360af94d045b170b6a88848dabf9d4d21",
}
_FIRST_ANALYSIS, _DRAFTING = 401, 208


def _items(*paths: Path) -> list[RoleplayItem]:
    texts = {path.stem: path.read_text(encoding="utf-8").strip() for path in paths}
    items = []
    for scenario in re.split(r"(?m)^#{8} ", texts["scenario_prompts"])[1:]:
        head, _, body = scenario.partition("\n")
        number, category, title = (part.strip() for part in head.split("|"))
        # One scenario marks no turn, so EQ-Bench leaves it out.
        if not (turns := [turn.strip() for turn in re.split(r"(?m)^#{7} Prompt\d+[ \t]*$", body)[1:]]):
            continue
        analysis = "_analysis" if int(number) >= _FIRST_ANALYSIS else ""
        frame = "_message_drafting" if int(number) == _DRAFTING else analysis
        items.append(
            RoleplayItem(
                id=number,
                dimension="analysis" if analysis else "mediation" if "Mediation" in category else "role-play",
                setting=category,
                topic=title,
                turns=turns,
                frame=texts[f"scenario_master_prompt{frame}"],
                debrief="" if analysis else texts["debrief_prompt"],
                judge_prompt=texts[f"rubric_scoring_prompt{analysis}"],
                criteria=texts[f"rubric_scoring_criteria{analysis}"].split(),
            )
        )
    return items


BENCHMARKS = [
    Benchmark(
        name="eq-bench-3",
        title="EQ-Bench 3",
        about="The model plays or analyses 45 difficult role-plays, and a judge scores each against a rubric. "
        "These scores are out of 100, and do not compare with the published Elo.",
        credit="Samuel J. Paech (EQ-Bench)",
        kind="roleplay",
        files=tuple(PublicFile(f"{_FOLDER}/{name}.txt", checksum) for name, checksum in _CHECKSUMS.items()),
        build=_items,
        caution="EQ-Bench 3's scenarios cover abuse, violent talk and family conflict, and are sent as they are. "
        "A vendor's filter may stop some, and you may find the replies hard to read.",
        board=Benchmark(
            name="eq-bench-3",
            title="EQ-Bench 3",
            about="Each model plays 45 difficult role-plays, and judge models compare the results. "
            "Elo compares only within this board.",
            unit="Elo",
            nearest="eq-bench-3",
        ),
        order=2,
    )
]
