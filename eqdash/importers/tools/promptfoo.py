"""promptfoo's results, from `promptfoo eval -o results.json`. Each provider and prompt is a run, with any repeats.

Its templates and assertions are read as text, and nothing in them is run.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import multimode
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from eqdash.core.errors import UserError
from eqdash.core.records import digest
from eqdash.core.run_settings import Settings
from eqdash.importers.base import Bill, File, Hints, ImportedRun
from eqdash.importers.tools import placing
from eqdash.importers.tools import promptfoo_assertions as assertions
from eqdash.importers.tools import promptfoo_prompts as prompts
from eqdash.importers.tools.evaluations import Case, Column, Evaluation, Trial, tags_in, text_of
from eqdash.importers.tools.promptfoo_prompts import Row
from eqdash.logs import names

VERSION = 3
# The words that may stand between a vendor and a model, as in openai:chat:gpt-4o.
_APIS = ("chat", "completion", "responses", "messages", "converse", "text-generation")
_FINISHES = {"length": "length", "content_filter": "refused"}


class _Variant(NamedTuple):
    """What sets one run apart from the file's others."""

    provider: str
    label: str
    # promptfoo numbers each pairing of a provider and a prompt. None where the prompts are the cases.
    prompt: int | None


def recognises(file: File) -> bool:
    first = next(iter(file.records), {})
    is_whole = isinstance(first.get("results"), dict) and ("evalId" in first or "stats" in first["results"])
    return is_whole or {"testIdx", "promptIdx", "provider"} <= first.keys()


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    # With `-o results.jsonl`, the file holds only the rows.
    whole = {} if "testIdx" in file.records[0] else file.records[0]
    results = whole.get("results", {"version": VERSION, "results": file.records})
    if results.get("version") != VERSION:
        raise UserError(
            f"{file.path} holds promptfoo results of version {results.get('version')!r:.20}, "
            f"and eqdash reads version {VERSION}."
        )
    rows = sorted(results["results"], key=lambda row: (row["promptIdx"], row["testIdx"]))
    if not rows:
        raise UserError(f"{file.path} holds no replies.")
    listed = [str(prompt["raw"]) for prompt in results.get("prompts", [])]
    templates = {row["promptIdx"]: listed[row["promptIdx"]] if listed else row["prompt"]["label"] for row in rows}
    columns = _columns(rows, templates, whole.get("config") or {}, hints.model)
    others = sorted({kind for row in rows for kind in assertions.other_types(row)})
    if others:
        columns[0].notes.append(f"Only llm-rubric assertions are kept, and not {', '.join(others[:8])}.")
    if any(not 0 <= result["score"] <= 1 for row in rows for result in assertions.graded(row)):
        columns[0].notes.append("Grades that are not from 0 to 1 are left out, as the file does not give their scale.")
    graders = sorted({_grader(row, result["assertion"]) for row in rows for result in assertions.graded(row)})
    created = datetime.fromisoformat(results["timestamp"]) if "timestamp" in results else None
    evaluation = Evaluation("promptfoo", "test", file.path.stem, created, columns, " and ".join(graders))
    yield from placing.runs(file, evaluation, hints)


def _columns(rows: Sequence[Row], templates: dict[int, str], config: dict[str, Any], given_model: str) -> list[Column]:
    shown = prompts.shown_names(templates, rows)
    default_test = config.get("defaultTest")
    constants = prompts.constants(rows, shown, default_test.get("vars") or {} if isinstance(default_test, dict) else {})
    trials = _trials(rows, shown - constants.keys())
    labels = _prompt_labels(rows, templates)
    has_one_provider = len({(trial.provider, trial.label) for trial in trials}) == 1
    columns_read = []
    for variant, its_trials in trials.items():
        model = given_model if given_model and has_one_provider else _model(variant.provider, variant.label)
        if variant.prompt is None:
            template, label = ("", "")
        else:
            template, label = (templates[variant.prompt], labels[variant.prompt])
        name = f"{variant.label or model}@{label}" if label else variant.label or model
        # A template may be a program with a key in it, so only its hash is stored.
        settings = _settings(config, variant, {"prompt": digest([template, constants])} if template else {})
        is_unnamed_text = label.startswith("prompt-") and prompts.PLACEHOLDER.search(template)
        notes = []
        if is_unnamed_text:
            notes = [f"Its prompt starts “{' '.join(template.split())[:50]}”."]
        columns_read.append(Column(model, name, settings, its_trials, notes, max(trial.repeat for trial in its_trials)))
    if constants:
        columns_read[0].notes.append(
            f"The same in every test, and so taken as part of the prompt: {', '.join(constants)}."
        )
    if unshown := prompts.left_to_the_provider(rows, shown):
        columns_read[0].notes.append(
            f"No prompt names these variables, so a judge is not shown them: {', '.join(unshown)}."
        )
    _tell_apart(columns_read)
    return columns_read


def _tell_apart(columns: Sequence[Column]) -> None:
    """Number the providers that have one name. A model's only run needs no name of its own."""
    counts, seen = Counter(column.name for column in columns), Counter[str]()
    for column in columns:
        seen[name := column.name] += 1
        if counts[name] > 1:
            column.name = f"{name}{'-' if '@' in name else '@'}provider-{seen[name]}"
        elif name == column.model:
            column.name = ""


def _trials(rows: Sequence[Row], shown: set[str]) -> dict[_Variant, list[Trial]]:
    # Where no test has variables, the prompts themselves are the cases.
    has_vars = any(row.get("vars") for row in rows)
    asked = [row.get("vars") if has_vars else row["prompt"]["raw"] for row in rows]
    tests = [digest([prompt, assertions.of(row)]) for prompt, row in zip(asked, rows, strict=True)]
    # With --repeat, every test stands that many times under each prompt, and nothing else marks it. One that is listed
    # twice stands twice as often, and an eval that was stopped lacks some rows.
    counts = Counter((row["promptIdx"], test) for row, test in zip(rows, tests, strict=True)).values()
    repeats = min(multimode(counts))
    seen = Counter[tuple[int, str]]()
    by_case: dict[tuple[str, int], list[tuple[_Variant, int, Row]]] = defaultdict(list)
    for row, test in zip(rows, tests, strict=True):
        copy, repeat = divmod(seen[row["promptIdx"], test], repeats)
        seen[row["promptIdx"], test] += 1
        provider, prompt = row["provider"], row["promptIdx"] if has_vars else None
        by_case[test, copy].append((_Variant(provider["id"], provider.get("label") or "", prompt), repeat + 1, row))
    by_variant: dict[_Variant, list[Trial]] = defaultdict(list)
    for number, tries in enumerate(by_case.values(), 1):
        case = _case(number, [row for *_, row in tries], shown)
        for variant, repeat, row in tries:
            by_variant[variant].append(_trial(row, case, shown)._replace(repeat=repeat))
    return by_variant


def _case(number: int, rows: Sequence[Row], shown: set[str]) -> Case:
    test, criteria = rows[0].get("testCase") or {}, assertions.criteria(rows)
    name = " ".join(str(test.get("description") or "").split())[:60] or f"test-{number}"
    # A provider may read these, as an HTTP body can, and as tags they still tell the cases apart.
    unshown = (rows[0].get("vars") or {}).keys() - prompts.shown_vars(rows[0], shown).keys()
    return Case(
        {"id": name, "messages": prompts.conversation(rows[0], shown)},
        tags_in({name: rows[0]["vars"][name] for name in sorted(unshown)}) | tags_in(test.get("metadata")),
        criteria,
        obstacle="" if criteria else "there is no llm-rubric assertion to make a criterion of",
    )


def _prompt_labels(rows: Sequence[Row], templates: dict[int, str]) -> dict[int, str]:
    """By column: a prompt's own label if it has one, or else its number. A file's only prompt needs none."""
    distinct = list(dict.fromkeys(templates.values()))
    given = {templates[row["promptIdx"]]: row["prompt"].get("label") or "" for row in rows}
    labels = [
        given[text] if re.fullmatch(r"[\w .-]{1,40}", given[text]) else f"prompt-{number}"
        for number, text in enumerate(distinct, 1)
    ]
    by_text = dict(zip(distinct, names.distinct(labels), strict=True))
    return {column: by_text[text] if len(distinct) > 1 else "" for column, text in templates.items()}


def _model(provider: str, label: str = "") -> str:
    """An address or a command may hold a key, so only its host or its file's name is kept."""
    kind, _, rest = provider.partition(":")
    if kind in ("file", "python", "golang", "ruby", "exec"):
        script = re.search(r"[^\s/\\]+\.[a-z]{1,3}\b", rest)
        return label or (script[0] if script else kind)
    if address := re.search(r"\w+://\S+", provider):
        return label or urlsplit(address[0]).hostname or kind
    api, _, model = rest.partition(":")
    return (model if api in _APIS and model else rest) or label or kind


def _settings(config: dict[str, Any], variant: _Variant, fingerprints: dict[str, str]) -> Settings:
    """Of a provider's settings, only these two numbers are taken."""
    providers = config.get("providers")
    listed = []
    if isinstance(providers, list):
        listed = [provider for provider in providers if isinstance(provider, dict)]
    own = [
        provider
        for provider in listed
        if (provider.get("id"), provider.get("label") or "") == (variant.provider, variant.label)
    ]
    given = own[0].get("config") or {} if len(own) == 1 else {}
    try:
        return Settings(
            temperature=given.get("temperature"), max_tokens=given.get("max_tokens"), fingerprints=fingerprints
        )
    except ValueError:
        # A setting may be a template, such as {{env.TEMPERATURE}}.
        return Settings(fingerprints=fingerprints)


def _grader(row: Row, assertion: dict[str, Any]) -> str:
    options = (row.get("testCase") or {}).get("options") or row["prompt"].get("config") or {}
    given = assertion.get("provider") or options.get("provider")
    if isinstance(given, dict):
        given = given.get("text", given)
    if isinstance(given, dict):
        return _model(str(given.get("id") or given.get("modelName") or "its own grader"))
    return _model(given) if given else "promptfoo's default grader"


def _trial(row: Row, case: Case, shown: set[str]) -> Trial:
    response = row.get("response") or {}
    sent = prompts.sent(row)
    own = prompts.conversation(row, shown)
    failed = response.get("output") is None or bool(response.get("error"))
    without_system = [message for message in sent if message["role"] != "system"]
    spellings = [
        "\n".join(text_of(message["content"]) for message in messages) for messages in (sent, without_system, own)
    ]
    spellings += [
        value for value in prompts.shown_vars(row, shown).values() if isinstance(value, str) and len(own) == 1
    ]
    tokens, is_cached = response.get("tokenUsage") or {}, response.get("cached")
    return Trial(
        case,
        spellings,
        None if failed else prompts.as_text(response["output"]),
        failed,
        finish=_FINISHES.get(response.get("finishReason") or "", "stop"),
        score=float(row["score"]),
        grades=assertions.grades(row),
        scored_otherwise="promptfoo also counts its other assertions" if assertions.other_types(row) else "",
        bill=Bill(
            seconds=row["latencyMs"] / 1000 if row.get("latencyMs") and not is_cached else None,
            tokens_in=tokens.get("prompt") or None,
            tokens_out=tokens.get("completion") or None,
            # promptfoo writes 0 where it knows no price.
            cost=row.get("cost") or None,
        ),
    )
