"""A dialogue, and how strongly one of its characters feels each of a few emotions."""

from collections.abc import Callable
from typing import Literal

from eqdash.core.records import Item, folded


class RatingItem(Item):
    kind: Literal["ratings"] = "ratings"
    dialogue: str
    character: str
    ratings: dict[str, float]
    prompt: str = ""
    revision_prompt: str = ""
    # What stands for the character in its hash, where stored runs know the item by a longer phrase.
    hashed_character: str = ""

    def shown(self) -> object:
        return [self.dialogue, self.hashed_character or self.character, list(self.ratings), self.prompt]

    def texts_through(self, change: Callable[[str], str]) -> dict[str, object]:
        return {"dialogue": change(self.dialogue), "character": change(self.character)}

    def asked(self) -> list[object]:
        return [folded(self.dialogue), folded(self.character), sorted(map(folded, self.ratings))]
