"""Where a scatter plot's labels go, so that they cover neither points nor each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

CHARACTER, LINE, POINT = 6.1, 15.0, 7.0
Box = tuple[float, float, float, float]
_TURNS = (0, 180, 90, 270, 35, 145, 215, 325, 65, 115, 245, 295)


class Spot(NamedTuple):
    """Where a label starts, in pixels from its point, and which way it runs from there, in Plotly's words."""

    dx: float
    dy: float
    position: str


def _overlaps(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def place(
    points: Sequence[tuple[float, float]],
    texts: Sequence[str],
    width: float,
    height: float,
    line: Sequence[tuple[float, float]] = (),
) -> list[Spot | None]:
    """Each label's spot; None where it is empty or has no room.

    `line` holds points along a line to keep clear of. Earlier labels choose first.
    On a wider screen the points only move further apart.
    """
    taken: list[Box] = [(x - POINT, y - POINT, x + POINT, y + POINT) for x, y in points]
    taken += [(x - 1, y - 1, x + 1, y + 1) for x, y in line]
    spots: list[Spot | None] = []
    for (x, y), text in zip(points, texts, strict=True):
        half, spot = len(text) * CHARACTER / 2 + 2, None
        if text:
            for reach, turn in ((reach, turn) for reach in (9, 22, 38, 58) for turn in _TURNS):
                across, up = math.cos(math.radians(turn)), math.sin(math.radians(turn))
                side = 0 if abs(across) < 0.1 else int(math.copysign(1, across))
                dx, dy = across * reach, up * (reach + LINE / 2)
                box = (x + dx + (side - 1) * half, y + dy - LINE / 2, x + dx + (side + 1) * half, y + dy + LINE / 2)
                inside = box[0] >= 0 and box[1] >= 0 and box[2] <= width and box[3] <= height
                if inside and not any(_overlaps(box, other) for other in taken):
                    taken.append(box)
                    spot = Spot(dx, dy, ("middle left", "middle center", "middle right")[side + 1])
                    break
        spots.append(spot)
    return spots
