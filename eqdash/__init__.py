"""Test language models and assistants on emotional intelligence.

    eqdash.run("cases.xlsx", my_assistant, name="prompt-b")
    result = eqdash.gate("cases", "prompt-b", baseline="prompt-a", tolerance=3)
    assert result.passed, result

Each function does what the command of its name does. The names in `__all__` keep working in later releases, and the
modules under them are internal. Whatever the caller can put right is raised as `UserError`.
"""

# Importing `typing` for its own constant would take longer than all the rest of this file.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from eqdash.api.deciding import GateResult, compare, decide, gate
    from eqdash.api.diagnosing import themes, trend
    from eqdash.api.generating import generate, vary
    from eqdash.api.reading import (
        agreement,
        consistency,
        correlation,
        criteria,
        emotions,
        fairness,
        items,
        judges,
        leaderboard,
        reliability,
        sql,
    )
    from eqdash.api.running import Outcome, fetch, import_, judge, run
    from eqdash.api.tuning import align
    from eqdash.core.errors import UserError

__all__ = [
    "GateResult",
    "Outcome",
    "UserError",
    "agreement",
    "align",
    "compare",
    "consistency",
    "correlation",
    "criteria",
    "decide",
    "emotions",
    "fairness",
    "fetch",
    "gate",
    "generate",
    "import_",
    "items",
    "judge",
    "judges",
    "leaderboard",
    "reliability",
    "run",
    "sql",
    "themes",
    "trend",
    "vary",
]
_MODULES = (
    "core.errors",
    "api.reading",
    "api.deciding",
    "api.running",
    "api.generating",
    "api.tuning",
    "api.diagnosing",
)

# Type checkers must not see this, or they would let any misspelt name pass.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """pandas and DuckDB are loaded only when a function is first used."""
        from importlib import import_module

        if name in __all__:
            for module in _MODULES:
                public = getattr(import_module(f"eqdash.{module}"), name, None)
                if public:
                    return public
        raise AttributeError(f"module 'eqdash' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
