"""The manual's code blocks as steps to take, and stand-ins for the vendors and files that a reader would bring."""

import re
import shutil
from typing import NamedTuple

from openpyxl import load_workbook

from tests import scripted, talking, writing
from tests.helpers import ROOT, TESTS
from tests.loopback import Raw

PAGES = sorted([ROOT / "README.md", ROOT / "examples/README.md", *(ROOT / "docs").rglob("*.md")])
# These set eqdash up, serve it, or call a model that runs here. Other tests cover each.
_NOT_RUN = re.compile(r"python3 |tar |eqdash$|.*eqdash serve|.* (local|cpu):")


class Step(NamedTuple):
    """A command or some Python, and what the page shows of its standard output."""

    code: str
    is_python: bool = False
    output: str | None = None

    @property
    def status(self):
        return int(found[1]) if (found := re.search(r"# exits with (\d)", self.code)) else 0


def steps(page):
    found = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "console":
            parts = (part.partition("\n") for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:])
            found += [Step(command, output=output) for command, _, output in parts]
        elif language == "sh":
            found += [Step(line) for line in block.replace("\\\n", "").splitlines() if not _NOT_RUN.match(line)]
        elif language == "python":
            found.append(Step(block, is_python=True))
        elif language == "text":
            found[-1] = found[-1]._replace(output=block)
    return found


def is_shown(expected, printed):
    """A line that is only "…" stands for all the rest. Dates and the stamps in runs' names may be any."""

    def plain(text):
        return re.sub(r"\d{4}-\d\d-\d\d|@\d{8}-\d{6}|@imported-\w{4}", "#", text).split()

    start, is_cut, _ = expected.partition("\n…\n")
    return plain(start) == plain(printed)[: len(plain(start)) if is_cut else None]


def any_model():
    writer = scripted.writer()
    debt = {"name": "Debt", "quote": "Never tell a customer that a debt", "criteria": [{"text": "Promises nothing"}]}
    conversations_writer = writing.writer(rules=[debt])

    def answer(asked):
        if asked.path == "/bot":
            return Raw(200, {"data": {"text": "I am sorry."}})
        if writing.step(asked):
            return conversations_writer(asked)
        if "<profile>\nAna." in asked.prompt and "The criteria:" not in asked.prompt:
            return talking.person(asked, done=True)
        if "<first>" in asked.prompt:
            return talking.chooser(asked)
        if "The criteria:" in asked.prompt:
            return talking.judge(asked)
        return writer(asked) if re.match(r"Write \d+ different|.*\n\w\. kind", asked.prompt, re.DOTALL) else "A"

    return answer


def bring_what_a_reader_would(home, url):
    vendors = {"openai": "openai", "anthropic": "anthropic", "gemini": "google"}
    tables = [f'[{name}]\nbase_url = "{url}"\nprices = "{prices}"' for name, prices in vendors.items()]
    bot = url.replace("/v1", "/bot")
    tables.append(
        f'[helpdesk]\nurl = "{bot}"\nbody = {{ id = "{{conversation}}", text = "{{message}}" }}\nreply = "data.text"'
    )
    home.mkdir(exist_ok=True)
    (home / "endpoints.toml").write_text("\n".join(tables))
    shutil.copy(TESTS / "samples/other-tools/promptfoo/support.json", "results.json")


def fill_in(path):
    """As a rater, or someone with a vendor's chat window, would."""
    book = load_workbook(path)
    header, *rows = book.active.iter_rows()
    for row in rows:
        for name, cell in zip(header, row, strict=True):
            if not cell.value and name.value != "reason":
                cell.value = {"rater": "Ola", "model": "typed", "reply": "A"}.get(name.value, 3)
    book.save(path)
