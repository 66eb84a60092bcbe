"""An animation of a game. It shows both sides; what the other side cannot see is hollow."""

from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw

from pipeline.output import replacing
from pipeline.render import png_bytes

from .game import Game
from .rules import KINDS

SCALE, SECONDS_A_FRAME = 5, 2
COLOURS = {"strategist": "#0050e0", "baseline": "#e02000"}
CORNERS = {"scout": 5, "pikeman": 4, "archer": 3, "rider": 12}


class Film:
    def __init__(self, game: Game, names: list[str]) -> None:
        self.game, self.names = game, names
        picture = png_bytes(game.map, "map", size=game.map.frame.columns * SCALE)
        self.ground = Image.open(BytesIO(picture)).convert("RGB")
        self.frames: list[Image.Image] = []

    def shoot(self) -> None:
        frame, sides = self.ground.copy(), self.game.sides
        pen = ImageDraw.Draw(frame)
        for row, (side, enemy, name) in enumerate(zip(sides, sides[::-1], self.names, strict=True)):
            colour, spotted = COLOURS[name], set(enemy.seen["unit"].tolist())
            for unit, kind, (x, y), *_ in side.things:
                circle = (x * SCALE, y * SCALE, 3.5 if unit >= 0 else 9)
                fill = colour if unit < 0 or unit in spotted else "white"
                pen.regular_polygon(circle, CORNERS.get(KINDS[kind], 4), fill=fill, outline=colour)
            text = f"{side.time:.0f} s  {name}: {len(side.soldiers)} soldiers"
            pen.text((4, 2 + 14 * row), text, colour, stroke_width=2, stroke_fill="white")
        self.frames.append(frame.quantize(64, Image.Quantize.FASTOCTREE))

    def save(self, path: Path, replace: bool = False) -> None:
        first, *rest = self.frames
        with replacing(path, replace) as draft:
            first.save(draft, "GIF", save_all=True, append_images=rest, duration=80, loop=0)
