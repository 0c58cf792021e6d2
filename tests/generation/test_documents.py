import io
from pathlib import Path

import pytest
from pypdf import PdfWriter

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.packs import documents
from tests.writing import POLICY, docx, pdf

AS_HTML = "<style>p {}</style><script>hidden()</script>" + "".join(f"<p>{line}</p>" for line in POLICY.splitlines())


def with_a_password():
    document, file = PdfWriter(io.BytesIO(pdf(POLICY))), io.BytesIO()
    document.encrypt("secret", algorithm="AES-128")
    document.write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", POLICY.encode()),
        ("a.TXT", POLICY.replace("\n", "\r\n").encode("utf-16")),
        ("prompt", POLICY.encode("utf-8-sig")),
        ("a.html", AS_HTML.encode()),
        ("a.PDF", pdf(*POLICY.splitlines())),
        ("a.docx", docx(POLICY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_words(name, data):
    assert documents.read(name, data).text.split() == POLICY.split()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", b" \n", "a.md is empty"),
        ("a.pdf", b"", "a.pdf is empty"),
        ("a.html", b"<div id=app></div><script>draw()</script>", "a.html is empty"),
        ("a.pdf", pdf(None, None), "a.pdf is a scan"),
        ("a.pdf", b"%PDF-1.4 and nothing more", "not a PDF that can be opened"),
        ("a.pdf", with_a_password(), "has a password"),
        ("a.docx", b"plain words", "not a Word file that can be opened"),
        ("a.docx", docx("x" * (limits.DOCUMENT_XML_BYTES + 1)), "unpacked, holds 20 MB"),
        ("a.doc", b"old", "save it as PDF"),
        ("a.txt", pdf(POLICY), "a.txt is no"),
        ("a.txt", b"word " * 50_000, "over the limit of 200,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_cant_be_used_gets_one_sentence(name, data, cause):
    with pytest.raises(UserError, match=cause):
        documents.read(name, data)


def test_a_scanned_page_among_others_is_named():
    assert documents.read("a.pdf", pdf(POLICY, None)).caution.endswith("can't be read: 2.")


def test_a_folder_gives_each_of_its_documents_once():
    Path("help/.git").mkdir(parents=True)
    for name, text in {"a.md": "One.", "copy.txt": "one.", "b.html": "<p>Two.</p>", ".git/c.md": "No."}.items():
        Path("help", name).write_text(text)
    Path("help/logo.png").write_bytes(b"\x89PNG")
    assert documents.as_a_policy(documents.read_paths(["help"])) == "=== a.md ===\n\nOne.\n\n=== b.html ===\n\nTwo."


def test_documents_that_are_too_long_together_are_refused():
    with pytest.raises(UserError, match=r"With b\.md, the documents hold"):
        documents.read_all([("a.md", b"one " * 30_000), ("b.md", b"two " * 30_000)])
