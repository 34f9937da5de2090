"""Loops over the pixels of a stamp."""

import math

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel

Kinds = NDArray[np.uint8]
Numbers = NDArray[np.int32]

SKY, OWN, HIDDEN, CLIPPED = 0, 1, 2, 3
"""The kinds of pixel: background, the object's, without data or a neighbour's, or the object's and saturated."""
X, Y, LIGHT, SATURATED = 0, 1, 2, 3
"""The four numbers that a list of pixels has for each. The last is 1 or 0."""


@helper
def span(centre: float, radius: float, size: int) -> tuple[int, int]:
    """The range of pixels within `radius` of `centre`, along an axis of `size`."""
    first, stop = int(np.ceil(centre - radius)), int(np.floor(centre + radius)) + 1
    return first if first > 0 else 0, stop if stop < size else size


@kernel
def clipped_sky(values: Floats) -> tuple[float, float, float]:
    """The mean and standard deviation after clipping at 3σ until nothing changes, and the peak. NaN is left out."""
    peak = -np.inf
    for i in range(len(values)):
        peak = values[i] if values[i] > peak else peak
    mean, limit, deviation, before = 0.0, np.inf, 0.0, -1.0
    for turn in range(100):
        count = first = second = 0.0
        for i in range(len(values)):
            d = values[i] - mean
            keep = abs(d) <= limit
            d = d if keep else 0.0
            count += 1.0 if keep else 0.0
            first += d
            second += d * d
        if count == 0:
            break
        mean += first / count
        # The first turn only finds the offset, beside which the variance would lose its digits.
        if turn > 0:
            variance = second / count - (first / count) * (first / count)
            deviation = np.sqrt(variance) if variance > 0 else 0.0
            if count == before:
                break
            limit, before = 3 * deviation, count
    return mean, deviation, peak


@kernel
def nearest_number(numbers: Numbers, x: float, y: float, radius: float) -> int:
    """The segment with the pixel nearest to (x, y), or 0 if none is within `radius`."""
    radius = radius if radius > 0.75 else 0.75
    best, least = 0, radius * radius
    top, bottom = span(y, radius, numbers.shape[0])
    left, right = span(x, radius, numbers.shape[1])
    for i in range(top, bottom):
        for j in range(left, right):
            distance = (i - y) * (i - y) + (j - x) * (j - x)
            if numbers[i, j] > 0 and distance < least:
                best, least = numbers[i, j], distance
    return best


@kernel
def sort_pixels(
    light: Floats, clipped: NDArray[np.bool_], numbers: Numbers, own: int, kinds: Kinds, segment: Floats
) -> tuple[int, bool, bool, bool, bool]:
    """Fill `kinds` and the first rows of `segment`. Neighbours are hidden with a rim of one pixel.

    Returns the number of rows; whether the object touches a neighbour, the edge, and a pixel without data; and
    whether it is saturated.
    """
    height, width = light.shape
    count, blended, edge, holes, saturated = 0, False, False, False, False
    for i in range(height):
        for j in range(width):
            kinds[i, j] = HIDDEN if math.isnan(light[i, j]) else SKY
    for i in range(height):
        for j in range(width):
            number = numbers[i, j]
            if number == 0:
                continue
            if number == own and not math.isnan(light[i, j]):
                kinds[i, j] = CLIPPED if clipped[i, j] else OWN
                segment[count, X], segment[count, Y] = j, i
                segment[count, LIGHT], segment[count, SATURATED] = light[i, j], clipped[i, j]
                count += 1
                saturated = saturated or clipped[i, j]
                edge = edge or i == 0 or j == 0 or i == height - 1 or j == width - 1
            for k in range(i - (i > 0), i + 1 + (i < height - 1)):
                for m in range(j - (j > 0), j + 1 + (j < width - 1)):
                    if number == own:
                        blended = blended or (numbers[k, m] != 0 and numbers[k, m] != own)
                        holes = holes or math.isnan(light[k, m])
                    elif own == 0 or numbers[k, m] != own:
                        kinds[k, m] = HIDDEN
    return count, blended, edge, holes, saturated


@kernel
def moments(segment: Floats) -> tuple[float, float, float, float, float, float]:
    """The sum of the positive light, its centroid, and its central moments xx, yy and xy."""
    total = x = y = xx = yy = xy = 0.0
    for i in range(len(segment)):
        weight = segment[i, LIGHT] if segment[i, LIGHT] > 0 else 0.0
        total += weight
        x += weight * segment[i, X]
        y += weight * segment[i, Y]
        xx += weight * segment[i, X] * segment[i, X]
        yy += weight * segment[i, Y] * segment[i, Y]
        xy += weight * segment[i, X] * segment[i, Y]
    x, y = x / total, y / total
    return total, x, y, xx / total - x * x, yy / total - y * y, xy / total - x * y


@kernel
def ranked(segment: Floats, order: Ints, x: float, y: float) -> tuple[float, float, float]:
    """The pixels above half the peak, Gini, and 10^M20 (Lotz et al. 2004). `order` sorts the values upwards."""
    n = len(order)
    total = inertia = gini = core = 0.0
    for rank in range(n):
        i = order[rank]
        value = segment[i, LIGHT] if segment[i, LIGHT] > 0 else 0.0
        total += value
        gini += (2 * rank + 1 - n) * value
        core += value > segment[order[-1], LIGHT] / 2
    # Equal pixels, as in a clipped core, enter the brightest fifth together, each with the same share.
    wanted, brightest, tied, tied_inertia = 0.2 * total, 0.0, 0.0, 0.0
    for rank in range(n - 1, -1, -1):
        i = order[rank]
        value, dx, dy = segment[i, LIGHT], segment[i, X] - x, segment[i, Y] - y
        if value > 0:
            tied += value
            tied_inertia += value * (dx * dx + dy * dy + 1 / 6)
            if rank == 0 or segment[order[rank - 1], LIGHT] != value:
                brightest += tied_inertia * (1.0 if wanted > tied else wanted / tied if wanted > 0 else 0.0)
                inertia += tied_inertia
                wanted, tied, tied_inertia = wanted - tied, 0.0, 0.0
    return core, gini / (total * (n - 1)), brightest / inertia


@kernel
def mirror_hidden(light: Floats, kinds: Kinds, x: float, y: float) -> None:
    """Give each hidden pixel the value of the one opposite it about (x, y), or 0 if that is hidden too."""
    height, width = light.shape
    for i in range(height):
        for j in range(width):
            if kinds[i, j] == HIDDEN:
                k, m = int(np.rint(2 * y - i)), int(np.rint(2 * x - j))
                usable = 0 <= k < height and 0 <= m < width and kinds[k, m] != HIDDEN
                light[i, j] = light[k, m] if usable else 0.0


@kernel
def aperture(light: Floats, kinds: Kinds, x: float, y: float, radius: float) -> tuple[float, int]:
    """The sum and number of the pixels that are not hidden and whose centres lie in a circle."""
    total, count = 0.0, 0
    top, bottom = span(y, radius, light.shape[0])
    left, right = span(x, radius, light.shape[1])
    for i in range(top, bottom):
        for j in range(left, right):
            if kinds[i, j] != HIDDEN and (i - y) * (i - y) + (j - x) * (j - x) <= radius * radius:
                total += light[i, j]
                count += 1
    return total, count


@kernel
def fourfold(light: Floats, x: float, y: float, inner: float, outer: float) -> tuple[float, float]:
    """Σ w exp(4iθ) / Σ w with w = max(I, 0) over a ring, whose soft edges keep the pixel grid out of it."""
    real = imaginary = total = 0.0
    top, bottom = span(y, outer + 1, light.shape[0])
    left, right = span(x, outer + 1, light.shape[1])
    for i in range(top, bottom):
        for j in range(left, right):
            dx, dy = j - x, i - y
            square = dx * dx + dy * dy
            r = np.sqrt(square)
            depth = 0.5 + (r - inner if r - inner < outer - r else outer - r) / 2
            if depth > 0 and light[i, j] > 0:
                weight = light[i, j] * (depth if depth < 1 else 1.0)
                cosine, sine = (dx * dx - dy * dy) / square, 2 * dx * dy / square
                real += weight * (cosine * cosine - sine * sine)
                imaginary += weight * 2 * cosine * sine
                total += weight
    return real / total, imaginary / total


@kernel
def asymmetry(light: Floats, x: float, y: float, radius: float, noise: float) -> float:
    """(Σ |I − I180| less its expectation on blank sky) / 2 Σ |I|, after Conselice (2003).

    Both I and I180 are interpolated, at opposite offsets from (x, y), so that smoothing cancels.
    """
    column, row = int(np.floor(x)), int(np.floor(y))
    u, v = x - column, y - row
    blank = noise * np.sqrt(4 / np.pi * (u * u + (1 - u) * (1 - u)) * (v * v + (1 - v) * (1 - v)))
    difference = total = 0.0
    reach = int(radius)
    for i in range(-reach, reach + 1):
        for j in range(-reach, reach + 1):
            inside = abs(i) <= row < len(light) - 1 - abs(i) and abs(j) <= column < light.shape[1] - 1 - abs(j)
            if inside and 0 < i * i + j * j <= radius * radius:
                here = _between(light, row + i, column + j, u, v)
                difference += abs(here - _between(light, row - i, column - j, u, v)) - blank
                total += abs(here)
    return difference / (2 * total)


@helper
def _between(light: Floats, i: int, j: int, u: float, v: float) -> float:
    """Interpolated at the column j + u and the row i + v."""
    upper = (1 - u) * light[i, j] + u * light[i, j + 1]
    return float((1 - v) * upper + v * ((1 - u) * light[i + 1, j] + u * light[i + 1, j + 1]))
