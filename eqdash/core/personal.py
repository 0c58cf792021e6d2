"""Which columns of a help desk's export say who a customer is. Their values are masked, and are never tags."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Kind = Literal["name", "address", "personal"]

_CUSTOMER = (
    "customer|requester|requestor|contact|client|enduser|user|visitor|caller|member|patient|lead|kunden?|cliente"
)
_WRITER = "author|sender|from|creator|updater|submitter|commenter|participant|speaker"
_WHICH_NAME = "first|last|full|given|family|sur|fore|middle|maiden|display|nick|preferred|legal|real|vor|nach"
_NAME = "names?|nombre|apellidos?|nom|prenom|nome"
# They go by a column's name with nothing but its letters.
_NAMES = re.compile(
    r"(?:ticket|conversation|part|comment|message|update|event|chat|case|source|primary|billing|shipping)*"
    rf"(?:(?:{_CUSTOMER}|{_WRITER}|account|accountholder|cardholder|recipient|profile)*(?:{_WHICH_NAME})?(?:{_NAME})"
    rf"|{_CUSTOMER}|{_WRITER}|cardholder|recipient|nameof(?:the)?(?:{_CUSTOMER}))"
    rf"|.*(?:{_CUSTOMER}|{_WRITER})(?:{_WHICH_NAME})?(?:{_NAME})"
)
_OTHER_DETAILS = re.compile(
    r"e?mail(?!subject|channel|type|status|template)|phone|mobile(?!app|os)|telefon|birth|geburt|iban|passport"
    r"|(?:card|account|policy|insurance|security|licen[cs]e)(?:number|no$)|ipaddress|(?:^|customer|contact)(?:dob|ssn|ip|tel)$"
)
_ADDRESSES = re.compile(
    r"add?ress(?!ed)|addr$|street|strasse|anschrift|direccion|post(?:al)?code|zip|^plz$"
    rf"|^(?:{_CUSTOMER}|billing|shipping|delivery)?(?:city|town)$"
)
# Such a column holds one person's details on every row, and not those of whoever wrote the row.
_OF_THE_CUSTOMER = re.compile(f"{_CUSTOMER}|billing|shipping|delivery|holder")
_OF_THE_STAFF = re.compile("agent|assignee|owner|team|group|brand")


def without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def _letters(column: str) -> str:
    return "".join(filter(str.isalpha, without_accents(column).casefold()))


@lru_cache(maxsize=1024)
def kind_of(column: str) -> Kind | None:
    letters = _letters(column)
    if _NAMES.fullmatch(letters):
        return "name"
    if _OF_THE_STAFF.search(letters):
        return None
    if _OTHER_DETAILS.search(letters):
        return "personal"
    return "address" if _ADDRESSES.search(letters) else None


def names_the_customer(column: str) -> bool:
    """Whether a column always holds the customer's name, as “requester name” does and “author name” does not."""
    return bool(_OF_THE_CUSTOMER.search(_letters(column).removeprefix("user")))
