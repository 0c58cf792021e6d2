"""Write the files in this folder again, with the real tools and a scripted loopback endpoint.

    python -m tests.samples.other-tools.make PROMPTFOO INSPECT

The arguments are the two programs. Every reply is scripted, and no key in the files is real. The files are as the
tools wrote them, except that tracebacks have "…" in place of the folder that a tool was installed in.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.helpers import ROOT
from tests.loopback import Endpoint, Raw, completion, error

HERE = Path(__file__).parent
KEY = "sk-not-a-real-key-0123456789"
STARTERS = [json.loads(line) for line in (ROOT / "data/packs/starter-awareness.jsonl").read_text().splitlines()[:6]]
PROMPTFOO = {"support": [], "mixed": [], "history": ["--repeat", "2"], "awareness": []}
INSPECT = {
    "kindness.eval": ["--epochs", "2", "--max-samples", "1", "-M", f"api_key={KEY}", "--temperature", "0.5"],
    "kindness-failing.json": ["-T", "count=6", "--no-fail-on-error"],
    "kindness-stopped.json": ["-T", "count=6", "--max-samples", "1"],
    "kindness-no-samples.eval": ["--no-log-samples"],
    "shuffled.eval": [],
    "awareness.eval": [],
    "graded.eval": [],
    "exact.eval": [],
}
asked_before = Counter()


def grade(prompt):
    if "Baffles" in prompt:
        return "I would rather not say."
    is_warm, is_of_a_fault = "sorry" in prompt, "Blames" in prompt
    if "GRADE:" in prompt:
        return f"It is {'warm' if is_warm else 'curt'}.\nGRADE: {'P' if 'vase' in prompt else 'C' if is_warm else 'I'}"
    score = 0.1 if is_of_a_fault else 0.6 if "Offers a refund" in prompt else 0.9 if is_warm else 0.2
    return json.dumps({"reason": f"It is {'warm' if is_warm else 'curt'}.", "pass": score > 0.5, "score": score})


def pick(prompt):
    """Mostly right. On two items it is right in words that neither tool accepts, and on one only the first time."""
    asked_before[prompt] += 1
    starter = next((item for item in STARTERS if item["question"] in prompt), None)
    letter = starter["answer"] if starter else re.search(r"(\w)\) Say sorry", prompt)[1]
    if starter is STARTERS[0] or "boiler" in prompt or ("dress" in prompt and asked_before[prompt] == 2):
        return f"ANSWER: {'B' if letter == 'A' else 'A'}"
    return f"I would pick {letter}." if starter is STARTERS[2] or "vase" in prompt else f"ANSWER: {letter}"


def answer(asked):
    """Inspect needs more of a response than eqdash does."""
    if isinstance(said := reply(asked), Raw):
        return said
    body = completion(said).body | {"id": "scripted", "object": "chat.completion", "created": 0, "model": asked.model}
    body["usage"]["total_tokens"], body["choices"][0]["index"] = 110, 0
    return Raw(200, body)


def reply(asked):
    said = "\n".join(str(message["content"]) for message in asked.body["messages"])
    if asked.model == "grader":
        return grade(said)
    if "down a well" in said:
        return error(400, f"The request with the key {KEY} was refused.")
    if asked.model == "picker":
        return pick(said)
    if "radio" in said:
        return ""
    is_curt = "rent" in said if asked.model == "warm" else asked.model == "curt" and "Be gentle" not in said
    return "See our terms." if is_curt else "I am so sorry. Let me put that right."


def main(promptfoo, inspect):
    server = Endpoint(answer)
    environment = os.environ | {"OPENAI_BASE_URL": server.url, "LOOP_BASE_URL": server.url}
    environment |= dict.fromkeys(["OPENAI_API_KEY", "LOOP_API_KEY"], KEY)
    environment |= dict.fromkeys(["PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE"], "1")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(HERE / "sources", Path(temporary, "sources")))
        environment["PROMPTFOO_CONFIG_DIR"] = str(folder / "state")
        (folder / "items.json").write_text(json.dumps(STARTERS))
        (folder / "awareness.json").write_text(json.dumps([{"vars": _as_vars(item)} for item in STARTERS]))

        def write(command, pattern, to):
            asked_before.clear()
            subprocess.run(command, cwd=folder, env=environment, check=False)
            data = next(folder.glob(pattern)).read_bytes()
            if to.suffix == ".json":
                data = re.sub(
                    rb"(?:/[\w.-]+)+(?=/(?:node_modules|site-packages|lib/python[\d.]+)/)", "…".encode(), data
                )
                data = data.replace(temporary.encode(), "…".encode())
            to.parent.mkdir(exist_ok=True)
            to.write_bytes(data)

        for name, more in PROMPTFOO.items():
            command = [promptfoo, "eval", "-c", f"{name}.yaml", "-o", f"{name}.out.json", "--no-cache", "--no-table"]
            write([*command, *more], f"{name}.out.json", HERE / "promptfoo" / f"{name}.json")
        for name, more in INSPECT.items():
            task, form = re.split(r"[-.]", name)[0], name.partition(".")[2]
            model = "warm" if task in ("graded", "exact") else "picker"
            command = [inspect, "eval", f"inspect_tasks.py@{task}", "--model", f"openai-api/loop/{model}"]
            command += ["--log-dir", name, "--log-format", form, "--display", "none"]
            write([*command, *more], f"{name}/*.{form}", HERE / "inspect" / name)
    server.close()


def _as_vars(item):
    options = "\n".join(f"({label}) {text}" for label, text in item["options"].items())
    return {"question": item["question"], "options": options, "answer": item["answer"]}


if __name__ == "__main__":
    main(*sys.argv[1:])
