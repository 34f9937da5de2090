"""The scale and the colours of one image, from the user's settings and from its card."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError
from selectfw_plugins.extractors.grain.arrays import Mask
from selectfw_plugins.extractors.grain.card import Card
from selectfw_plugins.extractors.grain.correction import Correction, fit_correction
from selectfw_plugins.extractors.grain.settings import Settings

TILT = 0.03
"""The share by which the card's rows may differ in length before its scale is doubted."""


@dataclass(frozen=True, eq=False)
class Standard:
    scale: float
    """A pixel's side in mm, or 1."""
    correction: Correction | None
    flags: tuple[str, ...]
    notes: tuple[str, ...]
    """For each of the image's kernels."""

    @classmethod
    def of(cls, card: Card | None, pixels: NDArray[Any], beyond: Mask | None, settings: Settings) -> "Standard":
        flags, notes = [], []
        scale = settings.mm_per_pixel or 1.0
        if settings.card_mm:
            if card is None:
                raise InputError(
                    "card_mm is given, but no 24-patch card was found. Set it to none, and give mm_per_pixel."
                )
            scale = settings.card_mm / float(card.spans.mean())
            if np.ptp(card.spans) > TILT * card.spans.mean():
                flags.append("tilted")
                notes.append("Kernels flagged tilted are seen aslant, so the card's scale does not hold for them.")
        wanted = settings.correct_colour or (settings.correct_colour is None and card is not None)
        correction = fit_correction(card, pixels, beyond) if wanted and card else None
        if correction:
            flags.append("corrected")
        elif wanted:
            flags.append("uncorrected")
            notes.append(
                "Kernels flagged uncorrected keep the camera's colours: their image has no 24-patch card, or one "
                "that is faded or lies in glare. Do not compare their colours with corrected ones."
            )
        return cls(scale, correction, tuple(flags), tuple(notes))
