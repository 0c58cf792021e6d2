"""What a user asked of a run, which is part of what tells one run from another."""

from pydantic import Field, JsonValue, field_serializer

from eqdash.core.records import HELP_DESK, ChatMessage, Judge, Record, is_unset

# Among a run's fingerprints, only a bot's has this one.
BOT_FINGERPRINT = "request body"
# Likewise for a Python function.
FUNCTION_FINGERPRINT = "source file"
# Likewise for a candidate that is offered the pack's tools.
TOOLS_FINGERPRINT = "tools"


class Settings(Record):
    """What the user asked of a run. With the benchmark, endpoint, model and prompt, it identifies the run."""

    temperature: float | None = None
    max_tokens: int | None = None
    system: str = ""
    revise: bool = False
    rotate: bool = False
    reasoning: str = Field(default="", exclude_if=is_unset)
    # Other fields of the request.
    params: dict[str, JsonValue] = Field(default={}, exclude_if=is_unset)
    # Hashes of what else shapes the request and may hold secrets: each header, a bot's body, a function's source.
    fingerprints: dict[str, str] = Field(default={}, exclude_if=is_unset)
    # Who plays the simulated people, if the pack has any.
    person: Judge | None = Field(default=None, exclude_if=is_unset)
    # No temperature is sent, so the model varies as it does in a product.
    own_temperature: bool = Field(default=False, exclude_if=is_unset)

    @field_serializer("person")
    def _person_as_stored(self, person: Judge | None) -> tuple[str | int, ...] | None:
        return person.identity if person else None

    def system_messages(self) -> list[ChatMessage]:
        """The system prompt as a message, if there is one."""
        return [ChatMessage(role="system", content=self.system)] if self.system else []

    @property
    def temperature_to_send(self) -> float | None:
        return None if self.own_temperature else self.temperature or 0

    def title_of(self, endpoint: str, model: str) -> str:
        """What to call the candidate. A bot's "model" is only its version, so its own name goes first."""
        return f"{endpoint}:{model}" if BOT_FINGERPRINT in self.fingerprints else model

    @property
    def is_of_an_assistant(self) -> bool:
        """Whether the candidate is a team's own bot or function, and no bare model."""
        return BOT_FINGERPRINT in self.fingerprints or FUNCTION_FINGERPRINT in self.fingerprints

    def shows_replies_whole(self, endpoint: str) -> bool:
        """A customer sees all that a product says, even what would be a bare model's reasoning."""
        return self.is_of_an_assistant or endpoint == HELP_DESK
