"""A team's documents as text: plain text, Markdown, HTML, PDF and Word."""

import io
import logging
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import folded
from eqdash.packs import policies

_HTML = (".html", ".htm", ".xhtml")
SUFFIXES = (".txt", ".md", ".markdown", *_HTML, ".pdf", ".docx")
_OTHER_FORMATS = (".doc", ".odt", ".rtf", ".pages", ".pptx", ".xlsx", ".png", ".jpg", ".jpeg", ".zip")
# A scanned page often has a little text all the same, such as its number or the scanner's name.
_FEWEST_LETTERS_ON_A_PAGE = 40
# PDFs spell "fi" and the like as one character.
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class Document(NamedTuple):
    name: str
    text: str
    # What could not be read of it, as a sentence.
    caution: str = ""


def read_paths(paths: Iterable[str]) -> list[Document]:
    """A folder stands for all of the documents under it."""
    files = list(dict.fromkeys(file for path in paths for file in _files_at(Path(path).expanduser())))
    limits.check_count("What was given", len(files), limits.DOCUMENTS, "documents")
    return read_all((file.name, tables.read_file(file, limits.DOCUMENT_BYTES)) for file in files)


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in SUFFIXES and file.is_file()]
    # Hidden folders and Word's lock files hold nothing that a team wrote.
    files = [file for file in files if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)]
    if not files:
        raise UserError(f"The folder {path} holds no text, Markdown, HTML, PDF or Word file.")
    return files


def read_all(files: Iterable[tuple[str, bytes]]) -> list[Document]:
    """From each file's name and bytes. A document that comes twice is read once."""
    by_text: dict[str, Document] = {}
    for name, data in files:
        document = read(name, data)
        by_text.setdefault(folded(document.text), document)
        characters = len(as_a_policy(list(by_text.values())))
        if characters > limits.POLICY_CHARACTERS:
            raise _too_long(f"With {name}, the documents hold {characters:,}")
    return list(by_text.values())


def as_a_policy(documents: Sequence[Document]) -> str:
    if len(documents) == 1:
        return documents[0].text
    return "\n\n".join(f"=== {document.name} ===\n\n{document.text}" for document in documents)


def read(name: str, data: bytes) -> Document:
    limits.check_size(name, len(data), limits.DOCUMENT_BYTES)
    suffix, caution = PurePath(name).suffix.lower(), ""
    if suffix in _OTHER_FORMATS:
        raise UserError(f"eqdash can't read {name}: save it as PDF, as Word's .docx or as plain text.")
    if not data.strip():
        text = ""
    elif suffix == ".pdf":
        text, caution = _of_pdf(name, data)
    elif suffix == ".docx":
        text = _of_word(name, data)
    elif suffix in _HTML:
        text = _of_html(tables.decoded(name, data))
    else:
        text = tables.decoded(name, data)
        if "\0" in text or text.startswith("%PDF"):
            raise UserError(f"{name} is no plain text: if it is a PDF or a Word file, end its name in .pdf or .docx.")
    if not any(map(str.isalpha, text)):
        raise UserError(f"{name} is empty: it has no words to write cases from.")
    if len(text) > limits.POLICY_CHARACTERS:
        raise _too_long(f"{name} holds {len(text):,}")
    return Document(name, policies.checked(name, text.removeprefix("\ufeff").translate(_LIGATURES)), caution)


def _of_html(html: str) -> str:
    from inscriptis import get_text

    # Tables are padded out with spaces, which would count towards the limit and be paid for.
    lines = (re.sub(r" {3,}", "  ", line).strip() for line in get_text(html).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _of_word(name: str, data: bytes) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist() if entry.filename.endswith(".xml"))
            has_pictures = any("/media/" in entry for entry in archive.namelist())
        limits.check_size(f"{name}, unpacked,", unpacked, limits.DOCUMENT_XML_BYTES)
        html = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: []).value
    except UserError:
        raise
    except Exception as error:
        # The library has no error of its own, and a damaged file may raise nearly any.
        raise UserError(f"{name} is not a Word file that can be opened: it is damaged, or has a password.") from error
    text = _of_html(html)
    if has_pictures and not text.strip():
        raise _scanned(name)
    return text


def _of_pdf(name: str, data: bytes) -> tuple[str, str]:
    """Its text, and a caution if some of its pages are only pictures."""
    import pypdf

    # It logs each flaw that it has read past.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    texts: list[str] = []
    scanned_pages = []
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        limits.check_count(name, len(pages), limits.DOCUMENT_PAGES, "pages")
        for number, page in enumerate(pages, 1):
            texts.append(page.extract_text())
            if sum(map(len, texts)) > limits.POLICY_CHARACTERS:
                raise _too_long(f"By page {number}, {name} holds {sum(map(len, texts)):,}")
            if sum(map(str.isalpha, texts[-1])) < _FEWEST_LETTERS_ON_A_PAGE and len(page.images):
                scanned_pages.append(str(number))
    except UserError:
        raise
    except pypdf.errors.FileNotDecryptedError as error:
        raise UserError(f"{name} has a password: save a copy without one.") from error
    except Exception as error:
        # A damaged file raises more kinds of error than the library's own.
        raise UserError(f"{name} is not a PDF that can be opened ({error}).") from error
    if scanned_pages and all(sum(map(str.isalpha, text)) < _FEWEST_LETTERS_ON_A_PAGE for text in texts):
        raise _scanned(name)
    caution = ""
    if scanned_pages:
        which = ", ".join(scanned_pages[:10])
        caution = f"{name} has {count(len(scanned_pages), 'page')} of pictures only, which can't be read: {which}."
    return "\n\n".join(texts), caution


def _too_long(how_many: str) -> UserError:
    limit = f"over the limit of {limits.POLICY_CHARACTERS:,}"
    return UserError(f"{how_many} characters, {limit}: make a pack from each part.")


def _scanned(name: str) -> UserError:
    return UserError(f"{name} is a scan, with pictures and no text: use the original, or put it through OCR first.")
