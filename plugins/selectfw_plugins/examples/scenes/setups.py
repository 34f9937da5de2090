"""What a simulated photo shows, and random choices of that."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from selectfw_plugins.examples.ovals import Colour
from selectfw_plugins.examples.scenes.seeds import Coat, Kind

Prop = Literal["card", "frame", "ruler", "label", "writing"]

WHITE, GREY, BLUE, BLACK = (228, 228, 224), (160, 158, 165), (70, 112, 175), (18, 18, 20)
_GROUNDS = (WHITE, WHITE, GREY, BLUE, BLACK, (135, 180, 195), (70, 140, 95))
_COLOURS = (
    *((200, 155, 95), (150, 95, 50), (95, 40, 25), (32, 30, 28), (225, 212, 190)),
    *((205, 140, 35), (120, 130, 70), (170, 130, 110), (140, 45, 40)),
)
_COATS: tuple[Coat, ...] = ("plain", "plain", "plain", "speckled", "eye", "dark end")
_PROPS: tuple[Prop, ...] = ("card", "frame", "ruler", "label", "writing")


@dataclass(frozen=True)
class Setup:
    kinds: tuple[Kind, ...]
    ground: Colour = BLUE
    props: tuple[Prop, ...] = ()
    dust: int = 0
    size: tuple[int, int] = (1100, 800)
    """Width and height in pixels."""
    pitch: int = 36
    """The pixels from one patch of the card to the next."""
    overlap: float | None = None
    """The share of a seed that may lie on others, in a pile. None keeps all apart."""
    shadow: float = 0.2
    """The share of the light that a seed's shadow takes."""
    softness: float = 0.2
    """The blur of that shadow, as a share of half the seed's width."""
    falloff: float = 0.15
    """The share of the light that the darkest corner loses."""
    shade: float = 0.0
    """The share that a broad shadow, such as the camera's, takes from one side."""
    cast: Colour = (1, 1, 1)
    """What the lamp and the exposure do to each channel."""
    blur: float = 0.7
    noise: float = 2.0
    quality: int = 92
    """Of the JPEG compression."""


def random_setup(seed: int) -> Setup:
    """One to four kinds of separate seeds, whose areas differ up to fiftyfold. One kind in five is pale."""
    rng = np.random.default_rng([seed, 0])
    ground = _GROUNDS[rng.integers(len(_GROUNDS))]
    width = _between(16, 80, rng)
    kinds = [_random_kind(width, ground, rng)]
    for _ in range(rng.integers(4)):
        other = _random_kind(_between(max(12, width / 6), min(100, 2.5 * width), rng), ground, rng)
        kinds.append(replace(other, count=min(other.count, int(rng.integers(1, 6)))))
    exposure = rng.uniform(0.75, 1.02)
    red, green, blue = exposure * rng.uniform(0.92, 1.05, 3)
    return Setup(
        kinds=tuple(kinds),
        ground=ground,
        props=tuple(prop for prop in _PROPS if rng.random() < 0.35),
        dust=int(rng.integers(60)),
        pitch=int(rng.integers(24, 50)),
        shadow=rng.uniform(0, 0.35),
        softness=_between(0.05, 0.4, rng),
        falloff=rng.uniform(0, 0.35),
        shade=rng.uniform(0.05, 0.25) * (rng.random() < 0.3),
        cast=(red, green, blue),
        blur=rng.uniform(0.5, 1.2),
        noise=rng.uniform(1, 4),
        quality=int(rng.integers(75, 98)),
    )


def random_pile(seed: int) -> Setup:
    """About 150 seeds of one or two kinds, which touch and overlap."""
    rng = np.random.default_rng([seed, 1])
    first = Kind(int(rng.integers(80, 160)), 16 * _between(1.2, 4, rng), 16, (190, 140, 85))
    second = Kind(int(rng.integers(20, 60)), first.length * rng.uniform(1, 2), rng.uniform(15, 21), (205, 180, 135))
    kinds = (first, second)[: rng.integers(1, 3)]
    return Setup(kinds, size=(800, 650), overlap=rng.uniform(0.02, 0.3), shadow=rng.uniform(0.2, 0.45))


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _random_kind(width: float, ground: Colour, rng: np.random.Generator) -> Kind:
    aspect = _between(1, min(4, 170 / width), rng)
    if rng.random() < 0.2:
        # Ivory on white, or dark brown on black: little but its rim tells such a seed from the ground.
        step = rng.uniform(15, 35) * (np.array([2, 1.3, 0.8]) if ground == BLACK else np.array([0.1, -0.3, -1]))
        red, green, blue = ground + step
        colour = (red, green, blue)
    else:
        distinct = [colour for colour in _COLOURS if np.linalg.norm(np.subtract(colour, ground)) > 60]
        colour = distinct[rng.integers(len(distinct))]
    return Kind(
        count=int(np.clip(rng.uniform(20_000, 70_000) / (aspect * width**2), 2, 45)),
        length=aspect * width,
        width=width,
        colour=colour,
        coat=_COATS[rng.integers(len(_COATS))],
        taper=rng.uniform(0, 0.25),
        bend=rng.uniform(0.2, 0.5) * (rng.random() < 0.25 and aspect > 1.3),
        lumps=_between(0.005, 0.035, rng),
        shading=rng.uniform(0.12, 0.35),
    )
