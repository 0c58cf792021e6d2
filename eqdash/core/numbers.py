"""Numbers as people type them."""


def as_float(text: str) -> float:
    """As `float`, and also with a decimal comma or a typographic minus sign."""
    return float(text.replace(",", ".").replace("−", "-"))
