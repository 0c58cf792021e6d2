import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import typer.main

from eqdash import benchmarks
from eqdash.cli import main
from eqdash.endpoints import local, retries
from eqdash.logs import runfolders
from eqdash.store import database
from tests.helpers import SMALL_MODEL, right
from tests.loopback import Endpoint

MIRROR = os.environ.get("EQDASH_MIRROR", "")
# Of the tests that call a loopback model, the quick tier has only these: the client, a run, and the gate's verdicts.
QUICK_WITH_A_SERVER = ("tests/endpoints/", "tests/runner/test_runs.py", "tests/analysis/test_verdicts.py")


def pytest_collection_modifyitems(items):
    for item in items:
        needs_much = {"browser", "small_model", "public"} & set(item.fixturenames)
        calls_a_model = "endpoint" in item.fixturenames and not item.nodeid.startswith(QUICK_WITH_A_SERVER)
        if needs_much or calls_a_model:
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("EQDASH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _one_database():
    """Filling DuckDB with the shipped figures takes longer than most tests, so their stores share one.

    As on a server, a run's rows are under keys that are never used again, so no test sees another's.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "Tables", cache(database.Tables))
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_command_line():
    """Typer would otherwise build every command's options again for each of some thousands of calls."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home and folder, no keys, and a mirror that has nothing, so no test can reach the internet."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "EQDASH_PASSWORD", "EQDASH_READ_ONLY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("EQDASH_MIRROR", str(tmp_path / "no-mirror"))
    monkeypatch.delenv("EQDASH_DEBUG", raising=False)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.005)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def sentence(self):
        """The last thing said by a command that stopped on a user's mistake."""
        assert self.code == 2, self
        return self.err.strip().splitlines()[-1]


_SHIPPED_RESULTS = {}


def _sides_with_shipped_ones_kept(store, name, load=database.Store.sides):
    """`sql`, `decide` and `report` load every benchmark. One that no test has touched is the same each time."""
    files, benchmark = tuple(store.run_files().get(name, ())), benchmarks.built_in().get(name)
    is_untouched = all(runfolders.is_recorded(Path(file.path)) for file in files)
    if benchmark is None or (benchmark.files and benchmark.fetched) or not is_untouched:
        return load(store, name)
    state = name, tuple((file.path, file.state) for file in files)
    if state not in _SHIPPED_RESULTS:
        _SHIPPED_RESULTS[state] = load(store, name)
    return _SHIPPED_RESULTS[state]


@pytest.fixture
def cli(capsys, monkeypatch):
    """The real command line, in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["eqdash", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped, monkeypatch.context() as patch:
            patch.setattr(database.Store, "sides", _sides_with_shipped_ones_kept)
            main()
        ran = Ran(stopped.value.code or 0, *capsys.readouterr())
        assert "did not expect" not in ran.err
        return ran

    return run


@pytest.fixture
def table(cli):
    return lambda *arguments: cli(*arguments, "--format", "json").rows


@pytest.fixture
def endpoint():
    started = []

    def start(answer=right):
        started.append(Endpoint(answer))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def run(cli):
    return lambda benchmark, server, *more, model="m": cli(
        "run", benchmark, "--model", model, "--base-url", server.url, *more
    )


@pytest.fixture(scope="session")
def public():
    if not (MIRROR and Path(MIRROR, "EQ-bench").is_dir()):
        pytest.skip("needs the public files: run `eqdash fetch`, and set EQDASH_MIRROR to the home's public folder")
    return Path(MIRROR).resolve()


@pytest.fixture
def mirror(public, monkeypatch):
    monkeypatch.setenv("EQDASH_MIRROR", str(public))
    return public


@pytest.fixture(scope="session")
def _fetched_once(public, tmp_path_factory):
    from eqdash.importers.published_runs import fetch

    folder = tmp_path_factory.mktemp("fetched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EQDASH_HOME", str(folder))
        fetch(mirror=str(public))
    return folder


@pytest.fixture
def fetched(_fetched_once, home, mirror):
    shutil.copytree(_fetched_once, home, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def small_model():
    if not local.installed():
        pytest.skip("needs the local extra: run `python3 check.py --local`")
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(SMALL_MODEL, "config.json")
    except Exception as error:
        pytest.skip(f"needs {SMALL_MODEL}, which could not be downloaded ({type(error).__name__})")
    return SMALL_MODEL
