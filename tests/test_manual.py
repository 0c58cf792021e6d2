"""The manual and the examples work as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests import manual
from tests.helpers import ROOT


@pytest.fixture
def examples(cli, monkeypatch):
    assert cli("export", "examples", "-o", "examples").code == 0
    monkeypatch.chdir("examples")
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    for name in ("bot", "judge"):
        sys.modules.pop(name, None)


def take(step, cli, capsys, variables):
    """Give the step's standard output."""
    if step.is_python:
        exec(step.code, variables)
        return capsys.readouterr().out
    program, *arguments = shlex.split(step.code, comments=True)
    if program == "cd":
        os.chdir(*arguments)
    if program in ("cd", "export"):
        return ""
    if "# once it is filled in" in step.code:
        manual.fill_in(arguments[-1])
    ran = cli(*arguments)
    assert (program, ran.code) == ("eqdash", step.status), f"{step.code}\n{ran.err}"
    return ran.out


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if manual.steps(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_a_page_gives_the_output_that_it_shows(page, examples, cli, capsys, endpoint, home, mirror):
    manual.bring_what_a_reader_would(home, endpoint(manual.any_model()).url)
    variables = {"__name__": "__main__"}
    for step in manual.steps(page):
        printed = take(step, cli, capsys, variables)
        assert step.output is None or manual.is_shown(step.output, printed), f"{step.code}\n{printed}"


def test_every_link_in_the_manual_leads_somewhere():
    for page in manual.PAGES:
        for path, _, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)(#([^)]*))?[)"]', page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {path}#{anchor}"


@pytest.mark.slow
def test_the_examples_tests_pass(examples):
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "2 passed" in ran.stdout, ran.stdout


@pytest.mark.slow
def test_the_notebook_runs_in_a_real_kernel(examples, table):
    import nbclient
    import nbformat

    cells = nbclient.execute(nbformat.read("tour.ipynb", as_version=4), timeout=300).cells
    shown = [output.data["text/plain"] for cell in cells for output in cell.get("outputs", []) if "data" in output]
    assert any(text.startswith("Fail: mine misses a must-pass criterion") for text in shown)
    assert [row["model"] for row in table("leaderboard", "cases")] == ["reply", "cheerful", "shipped", "my_assistant"]


def test_the_workflows_steps_pass(examples, cli):
    workflow = Path("github-workflow.yml").read_text()
    judge = re.search(r"^ +JUDGE: (.*)", workflow, re.MULTILINE)[1]
    workflow = workflow.replace("$JUDGE", judge).replace("$GITHUB_STEP_SUMMARY", "summary")
    Path("summary").touch()
    ran = [cli(*shlex.split(each)) for each in re.findall(r"run: eqdash (.*)", workflow)]
    assert "eqdash gate on cases: pass" in Path("summary").read_text()
    assert ([each.code for each in ran], ran[-1].out[:5]) == ([0, 0, 0], "Pass:")


def test_the_examples_replace_no_folder(examples, cli):
    assert "already there" in cli("export", "examples", "-o", ".").sentence
