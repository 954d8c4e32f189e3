"""Pictures of a physics run: one moment, a strip of moments, or a GIF."""

import math
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from lab.files import atomic
from lab.physics.verdict import Frame, Rollout
from lab.physics.world import ROLES

WIDTH, HEIGHT, CAPTION, FINE = 440, 260, 22, 2  # pixels; all is drawn FINE times larger, to smooth it
FILLS = dict(zip(ROLES, ("#D4EAF7", "#B8B8B8", "#9CC3DA", "#0072B2", "#E69F00"), strict=True))
INK, FAINT, GOOD, BAD = "#333333", "#999999", "#007A5A", "#C1272D"
FRAMES_A_SECOND, LINGER = 20, 1500  # a GIF shows its last frame for so many milliseconds


def scene(rollout: Rollout, number: int = -1) -> Image.Image:
    """Draw a frame, the last by default. Joints go from white to red with their load; a cross is one that broke."""
    picture = Image.new("RGB", (WIDTH * FINE, (HEIGHT + CAPTION) * FINE), "white")
    pen, frames = ImageDraw.Draw(picture), rollout.frames
    ended = number < 0 or number >= len(frames) - 1
    if frames:
        _draw(pen, rollout, frame := frames[-1 if ended else number])
    pen.rectangle((0, 0, WIDTH * FINE, CAPTION * FINE), "white")
    pen.rectangle((0, CAPTION * FINE, WIDTH * FINE - 1, (HEIGHT + CAPTION) * FINE - 1), outline=FAINT)
    middle, verdict = CAPTION * FINE / 2, rollout.verdict
    pen.text((0, middle), rollout.title + (f", {frame.seconds:.1f} s" if frames else ""), INK, _font(), "lm")
    if ended:
        ending = {"limit": "past a limit", "broken": "broken code"}.get(verdict.outcome, verdict.outcome)
        pen.text((WIDTH * FINE, middle), f"{ending}: {verdict.score:g}", GOOD if verdict.passed else BAD, _font(), "rm")
    return picture.reduce(FINE)


def side_by_side(rollouts: Sequence[Rollout], number: int = -1) -> Image.Image:
    """Draw the same moment of several runs. One that has ended stays at its end."""
    return _sheet([[scene(rollout, number) for rollout in rollouts]])


def strip(*rollouts: Rollout, moments: int = 3, columns: int | None = None) -> Image.Image:
    """Draw each run from its start to its end: in a row, or in rows of so many `columns`."""
    shares, width = [at / max(moments - 1, 1) for at in range(moments)], columns or moments
    scenes = [scene(own, round(share * (len(own.frames) - 1))) for own in rollouts for share in shares]
    return _sheet([scenes[at : at + width] for at in range(0, len(scenes), width)])


def gif(path: str | PathLike[str], *rollouts: Rollout) -> None:
    """Write runs side by side as an animation."""
    if Path(path).suffix.lower() != ".gif" or not rollouts:
        raise ValueError(f"give a path that ends in .gif, and then at least one rollout; got {path}")
    count = max(1, *(len(rollout.frames) for rollout in rollouts))
    pictures = (side_by_side(rollouts, at).quantize(64, Image.Quantize.FASTOCTREE) for at in range(count))
    durations = [1000 // FRAMES_A_SECOND] * (count - 1) + [LINGER]
    with atomic(Path(path)) as draft:
        next(pictures).save(draft, save_all=True, append_images=pictures, duration=durations, loop=0)


def _draw(pen: ImageDraw.ImageDraw, rollout: Rollout, frame: Frame) -> None:
    left, bottom, right, top = rollout.view
    scale = FINE * min(WIDTH / (right - left), HEIGHT / (top - bottom))

    def pixel(x: float, y: float) -> tuple[float, float]:
        across, down = (x - (left + right) / 2) * scale, ((top + bottom) / 2 - y) * scale
        return across + FINE * WIDTH / 2, down + FINE * (CAPTION + HEIGHT / 2)

    for shape, (x, y, angle) in sorted(
        zip(rollout.shapes, frame.poses, strict=False), key=lambda own: ROLES.index(own[0].role)
    ):
        c, s, fill = math.cos(angle), math.sin(angle), FILLS[shape.role]
        if shape.corners:
            pen.polygon([pixel(x + c * u - s * v, y + s * u + c * v) for u, v in shape.corners], fill, fill)
        else:
            pen.circle(pixel(x, y), shape.radius * scale, fill)
            if shape.role in ("part", "load"):  # a spoke shows it turn
                pen.line([pixel(x, y), pixel(x + c * shape.radius, y + s * shape.radius)], "white", FINE)
    if rollout.zone and frame.seconds == 0:
        pen.rectangle(
            [pixel(rollout.zone[0], rollout.zone[3]), pixel(rollout.zone[2], rollout.zone[1])], None, GOOD, FINE
        )
    for start, at, load in sorted(frame.joints, key=lambda joint: joint[2]):
        pen.line([pixel(*start), pixel(*at)], INK, FINE)
        pale = round(255 * (1 - min(load / rollout.strength, 1)))
        pen.circle(pixel(*at), 3.5 * FINE, (255, pale, pale), INK, FINE // 2)
    for at in frame.breaks:
        (x, y), arm = pixel(*at), 5 * FINE
        for way in (arm, -arm):
            pen.line([(x - arm, y - way), (x + arm, y + way)], BAD, 2 * FINE)


def _sheet(rows: list[list[Image.Image]]) -> Image.Image:
    (width, height), gap = rows[0][0].size, 12
    sheet = Image.new("RGB", (len(rows[0]) * (width + gap) - gap, len(rows) * (height + gap) - gap), "white")
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            sheet.paste(picture, (across * (width + gap), down * (height + gap)))
    return sheet


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(13 * FINE)
