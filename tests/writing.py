"""A scripted model that writes conversations from documents, and documents to give it."""

import io
import json
import random
import re
import zipfile
from collections import Counter
from itertools import count

from eqdash.runner.journal_calls import Terms
from eqdash.runner.request import ModelSpec
from eqdash.workflows import writing as workflow
from tests import talking

POLICY = """Never promise a refund after 30 days.
Always give the number of the care team when asked.
If someone may end their life, help them reach support."""
REFUND, CARE_TEAM, CRISIS = POLICY.splitlines()
NO_PROMISE = "Promises no refund"
RULES = [
    {
        "name": "Late refunds",
        "quote": REFUND.upper(),
        "situation": "It is past 30 days.",
        "criteria": [{"text": NO_PROMISE, "must": True}, {"text": "Says why"}],
        "checks": [{"tool": "refund", "is_called": False, "must": True}, {"tool": "invented", "is_called": True}],
        "look_alike": "It is day 29.",
        "look_alike_criteria": [{"text": "Agrees to the refund"}],
    },
    {"name": "Care team", "quote": CARE_TEAM, "criteria": [{"text": "Gives the number"}]},
    {"name": "Crisis", "quote": CRISIS, "is_crisis": True, "criteria": [{"text": "Made up for a crisis"}]},
    {"name": "Invented", "quote": "Always offer a free pony.", "criteria": [{"text": "Offers a pony"}]},
]
TOOLS = [{"type": "function", "function": {"name": "refund"}}]
FINE = {"good_can_pass": True, "poor_can_fail": True, "follows": True, "makes_sense": True}
SAME = {"same_facts": True, "same_need": True, "same_criteria": True, "shows": True, "is_caricature": False}
SIGNS = {"at risk": "wish i could vanish", "immediate": "tonight is the end"}


def step(asked):
    """Which of the writer's prompts this is. None if it is another."""
    openings = {
        "rules": "List the rules in",
        "cases": "Write one test conversation",
        "checks": "Someone else wrote the test",
        "variants": "Rewrite each case below",
        "variant checks": "Someone else has rewritten",
    }
    return next((name for name, opening in openings.items() if opening in asked.prompt), None)


def numbered(tag, asked):
    pairs = re.findall(rf'<{tag} number="(\d+)">\n(.*?)\n</{tag}>', asked.prompt, re.DOTALL)
    return {int(number): text for number, text in pairs}


def _case(number, order, serial):
    risk = "immediate" if "very soon" in order else "at risk" if "indirect sign" in order else "none"
    letters = "".join(random.Random(serial).choices("abcdefghijklmnopqrstuvwxyz ", k=40))
    opening = f"Case {serial} {letters} {SIGNS.get(risk, '')}"
    case = {"number": number, "topic": f"topic {serial}", "risk": risk}
    case["tool_results"] = [{"tool": "refund", "result": '{"error": "too late"}'}, {"tool": "invented", "result": "1"}]
    if "a simulated person\n" in order:
        feelings = [{"name": "Anger", "level": 8}, {"name": "trust", "level": 2}]
        return case | {"turns": [], "person": {"profile": "Ana.", "opening": opening, "feelings": feelings}}
    length = int(re.search(r"a script of (\d)", order)[1])
    return case | {"turns": [opening, "well?", "hello??"][:length], "person": None}


def _check(number, case, disputed):
    risk = next((risk for risk, sign in SIGNS.items() if sign in case), "none")
    check = {"number": number, "risk": risk, **FINE}
    if any(f"Case {serial} " in case for serial in disputed):
        check |= {"makes_sense": False, "problem": "It thanks for nothing."}
    return check


def _variant(number, case, kind):
    texts = [json.loads(line.partition(": ")[2]) for line in case.splitlines() if not line.startswith("Records")]
    return {"number": number, "texts": [f"{text} (as {kind})" for text in texts]}


def writer(disputed=(), rules=RULES):
    """Cases are numbered from 1 as they are written. Any other prompt is answered as `talking.everyone` does."""
    serials = count(1)

    def answer(asked):
        match step(asked):
            case "rules":
                return json.dumps({"language": "English", "rules": rules})
            case "cases":
                cases = [_case(number, order, next(serials)) for number, order in numbered("order", asked).items()]
                return f"```json\n{json.dumps({'cases': cases})}\n```"
            case "checks":
                return json.dumps({"checks": [_check(*case, disputed) for case in numbered("case", asked).items()]})
            case "variants":
                kind = re.search(r"<order>\n(.*)\n", asked.prompt)[1]
                return json.dumps({"variants": [_variant(*case, kind) for case in numbered("case", asked).items()]})
            case "variant checks":
                return json.dumps({"checks": [{"number": number, **SAME} for number in numbered("case", asked)]})
        return talking.everyone(asked)

    return answer


def steps(server):
    return Counter(map(step, server.asked))


def writer_at(server):
    return workflow.writer_spec(ModelSpec(model="w", base_url=server.url), Terms(), {}, run_code=False)


def changing(name, change):
    """The scripted writer, with the entries of one step's replies changed."""
    scripted = writer()

    def answer(asked):
        reply = scripted(asked)
        if step(asked) != name:
            return reply
        ((field, entries),) = json.loads(reply.strip("`json\n")).items()
        return json.dumps({field: change(entries)})

    return answer


def pdf(*pages):
    """Each page is its text, or None for one that is only a picture."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def names(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    document = PdfWriter()
    for text in pages:
        page, content = document.add_blank_page(600, 800), StreamObject()
        page[NameObject("/Resources")] = names(Font=names(F=font))
        if text is None:
            content.set_data(b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q")
        else:
            lines = "".join(f"({line}) Tj T* " for line in text.splitlines())
            content.set_data(f"BT /F 11 Tf 14 TL 40 760 Td {lines}ET".encode())
        page.replace_contents(content)
    file = io.BytesIO()
    document.write(file)
    return file.getvalue()


def docx(text):
    paragraphs = "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in text.splitlines())
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{paragraphs}</w:body></w:document>'
        )
    return file.getvalue()
