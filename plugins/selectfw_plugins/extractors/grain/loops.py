"""The compiled loops of the grain extractors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel

_STRIP, _GAP = 256, 12
"""The most pixels of a row that `best_poses` takes at once, and the widest gap between the centres among them."""


@kernel
def trace(mask: NDArray[np.uint8], y: int, x: int, out: Floats) -> int:
    """Walk round a mask along the sides of its pixels; write their (x, y) midpoints and return how many.

    (y, x) is the mask's first pixel in reading order, and the array's own rim is empty.
    """
    first_y, first_x = y, x
    dy, dx = 0, 1
    for n in range(len(out)):
        # The outside lies to the left of the direction of travel.
        out_y, out_x = -dx, dy
        out[n, 0], out[n, 1] = x + out_x / 2, y + out_y / 2
        if mask[y + dy + out_y, x + dx + out_x]:
            y, x, dy, dx = y + dy + out_y, x + dx + out_x, out_y, out_x
        elif mask[y + dy, x + dx]:
            y, x = y + dy, x + dx
        else:
            dy, dx = -out_y, -out_x
        if y == first_y and x == first_x and dx == 1:
            return n + 1
    return len(out)


@kernel
def best_poses(
    centres: Ints,
    rims: Ints,
    bodies: Ints,
    handicaps: Floats,
    edges: NDArray[Any],
    cost: NDArray[Any],
    out: Floats,
) -> None:
    """For each of (n,) rising centres, the score and the number of its best template, in (n, 2) `out`.

    `rims` and `bodies` are (templates, points) offsets into the flat arrays `edges` and `cost`. A template
    scores the mean of the edges on its rim, less the mean cost under its body and less its handicap.
    Where none scores above 0, the number is −1.
    """
    seen, lost = np.empty(_STRIP), np.empty(_STRIP)
    start = 0
    # Centres that lie close along a row are scored together, which reads the arrays in order and vectorises.
    while start < len(centres):
        first, stop = centres[start], start + 1
        while stop < len(centres) and centres[stop] - centres[stop - 1] <= _GAP and centres[stop] - first < _STRIP:
            stop += 1
        length = centres[stop - 1] - first + 1
        for i in range(start, stop):
            out[i, 0], out[i, 1] = 0.0, -1
        for t in range(len(rims)):
            _sums_along(edges, first, length, rims[t], seen)
            _sums_along(cost, first, length, bodies[t], lost)
            for i in range(start, stop):
                x = centres[i] - first
                score = seen[x] / rims.shape[1] - lost[x] / bodies.shape[1] - handicaps[t]
                if score > out[i, 0]:
                    out[i, 0], out[i, 1] = score, t
        start = stop


@helper
def _sums_along(values: NDArray[Any], first: int, length: int, offsets: Ints, out: Floats) -> None:
    """For `length` places from `first` on, the sum of the values at their `offsets`, which come in fours."""
    for x in range(length):
        out[x] = 0.0
    for j in range(0, len(offsets), 4):
        a, b = values[first + offsets[j] :], values[first + offsets[j + 1] :]
        c, d = values[first + offsets[j + 2] :], values[first + offsets[j + 3] :]
        for x in range(length):
            out[x] += np.float64(a[x]) + np.float64(b[x]) + np.float64(c[x]) + np.float64(d[x])


@kernel
def bound(labels: NDArray[np.int32], out: Ints) -> None:
    """Add each label's pixels to its row of `out`: top, left, bottom, right and area. Label 0 is skipped."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            k = labels[y, x]
            if k:
                if out[k, 4] == 0:
                    out[k, 0], out[k, 1] = y, x
                out[k, 1], out[k, 2], out[k, 3] = min(out[k, 1], x), y + 1, max(out[k, 3], x + 1)
                out[k, 4] += 1


@kernel
def pattern_codes(light: NDArray[Any], tie: float, out: NDArray[np.uint8]) -> None:
    """For each inner pixel, one bit for each of 8 points on the unit circle that is not darker by `tie`."""
    corner, side, least = np.float32(0.5), np.float32(0.5**0.5 - 0.5), np.float32(-tie)
    for y in range(out.shape[0]):
        up, row, down = light[y], light[y + 1], light[y + 2]
        for x in range(out.shape[1]):
            own = row[x + 1]
            e, s, w, n = row[x + 2] - own, down[x + 1] - own, row[x] - own, up[x + 1] - own
            out[y, x] = (
                (e > least)
                + 2 * (corner * (down[x + 2] - own) + side * (e + s) > least)
                + 4 * (s > least)
                + 8 * (corner * (down[x] - own) + side * (s + w) > least)
                + 16 * (w > least)
                + 32 * (corner * (up[x] - own) + side * (w + n) > least)
                + 64 * (n > least)
                + 128 * (corner * (up[x + 2] - own) + side * (n + e) > least)
            )


@kernel
def central_moments(values: NDArray[Any], out: Floats) -> None:
    """The mean, and the second and third central moments, of each row."""
    n = values.shape[1]
    for k in range(len(values)):
        total = second = third = 0.0
        for i in range(n):
            total += values[k, i]
        mean = total / n
        for i in range(n):
            step = values[k, i] - mean
            second += step * step
            third += step * step * step
        out[k, 0], out[k, 1], out[k, 2] = mean, second / n, third / n


@kernel
def bays(points: NDArray[Any], corners: NDArray[Any], depths: Floats, bottoms: Ints) -> None:
    """For each side of the hull of (n, 2) `points`, the greatest distance of a point from it, and that point.

    `corners` are the ascending numbers of the points on the hull.
    """
    for side in range(len(corners)):
        start, end = corners[side], corners[(side + 1) % len(corners)]
        across, down = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
        length = max((across * across + down * down) ** 0.5, 1.0)
        for step in range(1, (end - start) % len(points)):
            i = (start + step) % len(points)
            sag = abs(across * (points[i, 1] - points[start, 1]) - down * (points[i, 0] - points[start, 0])) / length
            if sag > depths[side]:
                depths[side], bottoms[side] = sag, i


@kernel
def colour_distances(pixels: NDArray[Any], weights: NDArray[Any], model: NDArray[Any], out: NDArray[Any]) -> None:
    """How far each of (H, W, 3) pixels, times the (3, 3) `weights`, is from an (H, w, 3) model stretched across."""
    width, columns = pixels.shape[1], model.shape[1]
    lefts, shares = np.empty(width, np.int64), np.empty(width, np.float32)
    for x in range(width):
        place = min(max((x + 0.5) * columns / width - 0.5, 0.0), columns - 1.0)
        lefts[x], shares[x] = int(place), place - int(place)
    ground = np.empty((3, width), np.float32)
    for y in range(pixels.shape[0]):
        row, flat, distances = model[y], pixels[y].reshape(-1), out[y]
        for x in range(width):
            left, right, share = np.uint64(lefts[x]), np.uint64(min(lefts[x] + 1, columns - 1)), shares[x]
            ground[0, x] = row[left, 0] + share * (row[right, 0] - row[left, 0])
            ground[1, x] = row[left, 1] + share * (row[right, 1] - row[left, 1])
            ground[2, x] = row[left, 2] + share * (row[right, 2] - row[left, 2])
        # Apart from the look-ups above, this loop can be vectorised.
        for x in range(width):
            red, green, blue = np.float32(flat[3 * x]), np.float32(flat[3 * x + 1]), np.float32(flat[3 * x + 2])
            total = np.float32(0)
            for k in range(3):
                step = weights[k, 0] * red + weights[k, 1] * green + weights[k, 2] * blue - ground[k, x]
                total += step * step
            distances[x] = np.sqrt(total)


@kernel
def count_exits(padded: NDArray[np.uint8], steps: Ints, out: Ints) -> None:
    """For each (dy, dx) of `steps`, the pixels of a mask from which it leads outside. The mask has a margin of 3."""
    height, width = padded.shape[0] - 6, padded.shape[1] - 6
    for k in range(len(steps)):
        exits = 0
        for y in range(3, 3 + height):
            here, there = padded[y, 3:], padded[y + steps[k, 0], 3 + steps[k, 1] :]
            for x in range(width):
                exits += here[x] > there[x]
        out[k] = exits
