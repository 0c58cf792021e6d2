"""The gate's result for CI: as Markdown for a pull request, and as JUnit XML."""

import re
from xml.etree import ElementTree

from eqdash.analysis import frames, gate_evidence, misses, words
from eqdash.analysis.gate import Decision

# GitHub takes a comment of up to 65,536 characters.
_MOST_EVIDENCE, _MOST_WORSE, _LONGEST_LINE = 30_000, 20, 2000
_SIGNS = {"pass": "✅", "fail": "❌", "inconclusive": "⚠️"}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
# GitHub makes links and notifications of these, however they are escaped, unless they are code.
_LIVE_WORDS = re.compile(r"[\w.:/@#?=&%+-]{0,200}(?:://|www\.|@|#(?=\d))[\w.:/@#?=&%+-]*\w", re.IGNORECASE)
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def markdown(decision: Decision) -> str:
    title = f"### {_SIGNS[decision.result]} eqdash gate on {_plain(decision.results.benchmark.title)}"
    parts = [f"{title}: {decision.result}", _plain(decision.sentence), _runs(decision)]
    evidence = "\n".join(gate_evidence.lines(decision))
    if len(evidence) > _MOST_EVIDENCE:
        evidence = f"{evidence[:_MOST_EVIDENCE]}…\nThe command's own output has the rest."
    if decision.missed or decision.regressions:
        parts.append(_folded("The evidence", _fenced(evidence), is_open=decision.result == "fail"))
    else:
        parts.append(_plain(evidence))
    parts.append(_worse(decision))
    parts.append("\n".join(f"- {_plain(f'Note: {warning}')}" for warning in decision.warnings))
    return "\n\n".join(filter(None, parts)) + "\n"


def _plain(text: str) -> str:
    """Text on one line that stays text, whoever wrote it."""
    text = words.clipped(_for_xml(text), _LONGEST_LINE)
    pieces, done = [], 0
    for live in _LIVE_WORDS.finditer(text):
        pieces += [_escaped(text[done : live.start()]), f"`{live[0]}`"]
        done = live.end()
    return "".join([*pieces, _escaped(text[done:])])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fenced(text: str) -> str:
    """The fence is longer than any that the text holds, so a reply can't end it."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{_for_xml(text)}\n{fence}"


def _folded(title: str, body: str, is_open: bool = False) -> str:
    return f"<details{' open' if is_open else ''}><summary>{title}</summary>\n\n{body}\n\n</details>"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(_plain, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _runs(decision: Decision) -> str:
    if decision.candidate is None or decision.baseline is None:
        return ""
    benchmark = decision.results.benchmark
    header = ["", "Run", "Score (95% interval)", "Must-pass missed"]
    rows = [
        [role, row.exact_name, words.with_interval(row, benchmark), misses.counted(row)]
        for role, row in (("Candidate", decision.candidate), ("Baseline", decision.baseline))
    ]
    shown = len(header) if benchmark.has_must_pass else len(header) - 1
    return _table(header[:shown], [row[:shown] for row in rows])


def _worse(decision: Decision) -> str:
    if decision.worse.empty:
        return ""
    rows = [
        [
            row["item"],
            f"{row['baseline']:.2f}",
            row["status"] if row["candidate"] is None else f"{row['candidate']:.2f}",
        ]
        for row in frames.cells(decision.worse[:_MOST_WORSE])
    ]
    title = f"{words.count(len(decision.worse), 'item')} scored lower"
    if len(decision.worse) > _MOST_WORSE:
        title += f", of which the worst {_MOST_WORSE}"
    return _folded(title, _table(["Item", "Baseline", "Candidate"], rows))


def junit(decision: Decision) -> bytes:
    """A case for the verdict, and one for each miss or criterion that failed it. Inconclusive is an error.

    A miss that the gate allows fails no case, or CI would show red beside a pass.
    """
    name = decision.results.benchmark.name
    suite = ElementTree.Element("testsuite", name=_for_xml(f"eqdash gate on {name}"))

    def add_case(title: str, problem: str | None, message: str, text: str) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname=_for_xml(f"eqdash.{name}"), name=_for_xml(title))
        if problem:
            ElementTree.SubElement(case, problem, message=_for_xml(message)).text = _for_xml(text)
        else:
            ElementTree.SubElement(case, "system-out").text = _for_xml(text)

    whole = "\n".join([decision.sentence, *gate_evidence.lines(decision), *decision.warnings])
    add_case("verdict", {"fail": "failure", "inconclusive": "error"}.get(decision.result), decision.sentence, whole)
    for item, criteria in decision.missed.items():
        assert decision.candidate
        missed = f"Missed{gate_evidence.how_often(decision.results, decision.candidate, item)}: {'; '.join(criteria)}"
        add_case(f"must-pass: {item}", "failure" if decision.failed_by_misses else None, missed, missed)
    for regression in decision.regressions:
        worse = f"Worse than the baseline by {-regression.gap.difference:.2f} points."
        add_case(f"criterion: {regression.criterion}", "failure", worse, worse)

    for attribute, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(attribute, str(len(suite.findall(path))))
    suites = ElementTree.Element("testsuites", suite.attrib)
    suites.append(suite)
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, "utf-8", xml_declaration=True)
    return document + b"\n"


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("", text)
