"""Inspect AI's logs, as `.eval` archives or JSON. A log is a run, and its epochs are the repeats."""

import io
import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from string import ascii_uppercase
from typing import Any

from eqdash.core import limits, repeats, scales, tables
from eqdash.core.errors import UserError
from eqdash.core.run_settings import Settings
from eqdash.importers.base import Bill, File, Grade, Hints, ImportedRun
from eqdash.importers.tools import placing
from eqdash.importers.tools.evaluations import Case, Column, Evaluation, Trial, tags_in, text_of
from eqdash.packs.shared_rubric import Criteria

# The archive's members are compressed with Zstandard, which the standard library reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

VERSION = 2
# A log's header, or one sample in one epoch, as the file has it.
Json = dict[str, Any]
_VALUES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_WITH_A_SERVICE = re.compile(r"openai-api/|[\w-]+/(?:azure|vertex|bedrock)/")
_FINISHES = {"max_tokens": "length", "model_length": "length", "content_filter": "refused"}
# How each of Inspect's model-graded scorers uses a sample's target.
_CRITERIA = {"model_graded_qa": "{}", "model_graded_fact": "Says what this answer says: {}"}
# A log that is still being written has only the second.
_HEADERS = ("header.json", "_journal/start.json")
_NAMED_BY_INSPECT = re.compile(r"\d{4}-\d\d-\d\dT")


def recognises(file: File) -> bool:
    if file.path.suffix.lower() == ".eval" or (tables.is_workbook(file.data) and b"_journal/" in file.data[:100]):
        return True
    first = next(iter(file.records), {})
    return "version" in first and isinstance(first.get("eval"), dict)


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    if not file.records:
        parts = _unpacked(file)
    else:
        parts = iter([file.records[0], *(file.records[0].get("samples") or [])])
    if (header := next(parts)).get("version") != VERSION:
        raise UserError(
            f"{file.path} is an Inspect log of version {header.get('version')!r:.20}, "
            f"and eqdash reads version {VERSION}."
        )
    log = _Log(header, parts)
    if not log.trials:
        raise UserError(f"{file.path} holds no replies: run Inspect without --no-log-samples, until a sample is done.")
    about = header["eval"]
    name = about["task"].rpartition("/")[2] if _NAMED_BY_INSPECT.match(file.path.name) else file.path.stem
    columns = [log.column(hints.model or _model(about["model"]))]
    created = datetime.fromisoformat(about["created"])
    yield from placing.runs(file, Evaluation("Inspect", "sample", name, created, columns, log.grader), hints)


def _unpacked(file: File) -> Iterator[Json]:
    """The header, and then each sample in turn."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            # A sample that was tried again stands twice, and the later one counts.
            members = {member.filename: member for member in archive.infolist()}
            size = sum(member.file_size for member in members.values())
            limits.check_size(f"{file.path}, unpacked,", size, limits.IMPORT_BYTES)
            headers = [name for name in _HEADERS if name in members]
            if not headers:
                raise UserError(f"{file.path} is a zip with no header.json, so it is no Inspect log.")
            for name in (headers[0], *(name for name in members if re.fullmatch(r"samples/.*\.json", name))):
                with archive.open(members[name]) as member:
                    # Asking for the stated size keeps a member that understates it from filling the memory.
                    yield json.loads(member.read(members[name].file_size))
    except (zipfile.BadZipFile, ZstdError, EOFError, ValueError, RuntimeError) as error:
        raise UserError(f"{file.path} is damaged or cut short, so it can't be unpacked as an Inspect log.") from error


def _model(name: str) -> str:
    """The model in `PROVIDER/MODEL` or `PROVIDER/SERVICE/MODEL`, as in `openai/azure/gpt-4o`."""
    return name.split("/", 2 if _WITH_A_SERVICE.match(name) else 1)[-1]


def _tokens_in(usage: Json) -> int | None:
    """Inspect counts cached tokens apart. Its earlier versions counted some providers' twice, which the total shows."""
    if usage.get("input_tokens") is None:
        return None
    cached = (usage.get("input_tokens_cache_read") or 0) + (usage.get("input_tokens_cache_write") or 0)
    is_in_the_input = usage.get("total_tokens") == usage["input_tokens"] + (usage.get("output_tokens") or 0)
    return int(usage["input_tokens"] + (0 if is_in_the_input else cached))


class _Log:
    """Takes what it needs of each sample, since most of a sample is its events."""

    def __init__(self, header: Json, samples: Iterable[Json]) -> None:
        self._about, self._plan = header["eval"], header.get("plan") or {}
        self._is_shuffled = any((step.get("params") or {}).get("shuffle") for step in self._plan.get("steps", []))
        self._cases: dict[str, Case] = {}
        self._systems: set[str] = set()
        self.grader = ""
        self.trials: dict[int, dict[str, Trial]] = defaultdict(dict)
        for sample in samples:
            name = str(sample["id"])
            if name not in self._cases:
                self._cases[name] = self._case(sample)
            self.trials[int(sample["epoch"])][name] = self._trial(sample, self._cases[name])

    def column(self, model: str) -> Column:
        config = (self._about.get("model_generate_config") or {}) | (self._plan.get("config") or {})
        system = min(self._systems) if len(self._systems) == 1 else ""
        settings = Settings(temperature=config.get("temperature"), max_tokens=config.get("max_tokens"), system=system)
        planned = self._about["dataset"].get("sample_ids") or []
        # Samples are logged as they finish, and a pack keeps the order of the dataset.
        places = {str(name): place for place, name in enumerate(planned)}
        trials = [
            by_name[name]._replace(repeat=epoch)
            for epoch, by_name in sorted(self.trials.items())
            for name in sorted(by_name, key=lambda name: places.get(name, len(places)))
        ]
        repeats.check_count(min(self.trials))
        epochs = max(*self.trials, int((self._about.get("config") or {}).get("epochs") or 1))
        return Column(model, "", settings, trials, self._notes(len(trials), len(planned) * epochs), epochs)

    def _notes(self, logged: int, planned: int) -> list[str]:
        notes = []
        if logged < planned:
            notes = [f"Inspect stopped early: the log has {logged:,} of its {planned:,} samples."]
        if self._is_shuffled:
            notes.append(
                "Inspect's solver shuffled the options, so each reply is the letter that Inspect wrote in its place, "
                "and those that it could not read stay unread."
            )
        reducers = (self._about.get("config") or {}).get("epochs_reducer") or ["mean"]
        if len(self.trials) > 1 and reducers != ["mean"]:
            notes.append("A sample's score here is the mean of its epochs, whatever reducer the task names.")
        if len(self._about.get("scorers") or []) > 1:
            notes.append(f"Of the log's scorers, only {self._scorer} is used.")
        return notes

    @property
    def _scorer(self) -> str:
        """The scorer to import: a model-graded one if there is one, and otherwise the first."""
        listed = [str(scorer["name"]).rpartition("/")[2] for scorer in self._about.get("scorers") or []]
        return next((name for name in listed if name in _CRITERIA), next(iter(listed), ""))

    def _case(self, sample: Json) -> Case:
        messages, tags = _messages(sample), tags_in(sample.get("metadata"))
        target = sample.get("target") or []
        targets = [_resolved(sample, answer) for answer in (target if isinstance(target, list) else [target])]
        choices = sample.get("choices")
        if not choices:
            wording = _CRITERIA.get(self._scorer)
            criteria: Criteria = [{"text": wording.format("\n".join(targets))}] if wording and targets else []
            obstacle = "" if criteria else "there are no choices, and no target that a model graded"
            return Case({"id": str(sample["id"]), "messages": messages}, tags, criteria, obstacle)
        question = "\n\n".join(message["content"] for message in messages if message["role"] != "system")
        options = dict(zip(ascii_uppercase, (_resolved(sample, choice) for choice in choices), strict=False))
        fields: dict[str, object] = {"id": str(sample["id"]), "question": question, "options": options}
        if len(choices) > len(options):
            return Case(fields, tags, obstacle=f"an item has at most {len(options)} options")
        if len(targets) != 1 or (
            re.fullmatch(r"[A-Z]([ ,]*[A-Z])+", targets[0]) and targets[0] not in options.values()
        ):
            return Case(fields, tags, obstacle="an item has exactly one right answer")
        return Case(fields | {"answer": targets[0]}, tags)

    def _trial(self, sample: Json, case: Case) -> Trial:
        output, scores = sample.get("output") or {}, sample.get("scores") or {}
        choice = next(iter(output.get("choices") or []), None)
        usage = output.get("usage") or {}
        by_scorer = {name.rpartition("/")[2]: score for name, score in scores.items()}
        score: Json = by_scorer.get(self._scorer) or {} if self._scorer else next(iter(scores.values()), {})
        reply = choice and _resolved(sample, output.get("completion") or text_of(choice["message"]["content"]))
        if self._is_shuffled and not score.get("answer"):
            # Its letters are those of an order that the log does not give.
            reply = None
        if choice and all(message["role"] != "system" for message in _messages(sample)):
            system_messages = [message for message in sample.get("messages") or [] if message["role"] == "system"]
            self._systems.add(
                "\n\n".join(_resolved(sample, text_of(message["content"])) for message in system_messages)
            )
        value = _as_a_share(score.get("value"))
        return Trial(
            case,
            _spellings(sample),
            reply,
            failed=choice is None,
            finish=_FINISHES.get((choice or {}).get("stop_reason") or "", "stop"),
            score=value,
            grades=self._grades(sample, case, score, value),
            bill=Bill(output.get("time"), _tokens_in(usage), usage.get("output_tokens"), usage.get("total_cost")),
        )

    def _grades(self, sample: Json, case: Case, score: Json, value: float | None) -> dict[str, Grade]:
        reason = _resolved(sample, score.get("explanation") or "")
        if not case.criteria or value is None or not 0 <= value <= 1 or reason.startswith("Grade not found"):
            return {}
        exchange = (score.get("metadata") or {}).get("grading") or [{}]
        options = (
            scorer.get("options") or {} for scorer in self._about["scorers"] if scorer["name"].endswith(self._scorer)
        )
        panel = next(options).get("model")
        if isinstance(panel, list):
            self.grader = " and ".join(sorted(_model(str(grader)) for grader in panel))
        self.grader = self.grader or exchange[-1].get("model") or "Inspect's grader"
        return {str(case.criteria[0]["text"]): Grade(10 * value, reason)}


def _resolved(sample: Json, value: object) -> str:
    """The full text, since Inspect may keep a long one apart, among the sample's attachments."""
    text = str(value)
    is_apart = text.startswith("attachment://")
    if is_apart:
        return str((sample.get("attachments") or {}).get(text.removeprefix("attachment://"), text))
    return text


def _messages(sample: Json) -> list[dict[str, str]]:
    if isinstance(sample["input"], list):
        given = sample["input"]
    else:
        given = [{"role": "user", "content": sample["input"]}]
    return [{"role": message["role"], "content": _resolved(sample, text_of(message["content"]))} for message in given]


def _spellings(sample: Json) -> list[str]:
    """What was asked, apart from the solver's own words; and the same as it was sent."""
    choices = (_resolved(sample, choice) for choice in sample.get("choices") or [])
    options = [f"{label}) {text}" for label, text in zip(ascii_uppercase, choices, strict=False)]
    own = "\n".join([*(message["content"] for message in _messages(sample)), *options])
    sent = [
        _resolved(sample, text_of(message["content"]))
        for message in sample.get("messages") or []
        if message["role"] == "user"
    ]
    return [own] if options else ["\n".join(sent) or own, own]


def _as_a_share(value: object) -> float | None:
    """A score's value from 0 to 1, as Inspect's accuracy counts it."""
    if isinstance(value, int | float):
        return float(value) if math.isfinite(value) else None
    if not isinstance(value, str):
        return None
    if value in _VALUES:
        return _VALUES[value]
    return _WORDS.get(value.strip().lower(), scales.number(value.strip()))
