"""Compares an object with Moffat (1969) profiles, I = A (1 + K q)⁻⁵, where q is 1 at half the maximum.

The exponent is the whole number nearest to that of turbulence, 4.765 (Trujillo et al. 2001).
The fitted profile is clipped where the image was. Its wings then recover the size of a saturated object,
which moments and radii cannot.
"""

import numpy as np

from selectfw.plugin import Floats
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.extractors.stargalaxy.kernels import CLIPPED, HIDDEN, LIGHT, SATURATED, Kinds, X, Y, span

K = 2 ** (1 / 5) - 1
NARROWEST = 0.6
"""The least FWHM in pixels, where a hot pixel ends up."""
_CORNER = 1.6
"""In units of the noise. A parabola of this half-width matches the mean of clipped normal noise."""


@helper
def _solve(system: Floats) -> None:
    """Gauss-Jordan elimination of a positive definite (6, 6) matrix, with right-hand sides beside it."""
    for p in range(6):
        scale = 1 / system[p, p]
        for c in range(system.shape[1]):
            system[p, c] *= scale
        for r in range(6):
            factor = system[r, p] if r != p else 0.0
            for c in range(system.shape[1]):
                system[r, c] -= factor * system[p, c]


@helper
def _normal(pixels: Floats, ceiling: float, theta: Floats, prior: Floats, slopes: Floats, system: Floats) -> float:
    """χ² at `theta`, with JᵀJ in the first six columns of `system` and Jᵀr in the seventh."""
    height, e1, e2 = np.exp(theta[0]), theta[4], theta[5]
    scale, c = 4 * K * np.exp(-2 * theta[3]), np.sqrt(1 + e1 * e1 + e2 * e2)
    x, y, n = theta[1], theta[2], pixels.shape[1]
    for i in range(n):
        dx, dy = pixels[X, i] - x, pixels[Y, i] - y
        square, plus, cross = dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy
        q = scale * (c * square - e1 * plus - e2 * cross)
        u = 1 / (1 + q)
        model = height * (u * u) * (u * u) * u
        # Noise rounds off the corner where the mean of a clipped pixel meets the ceiling.
        over = model - ceiling + _CORNER
        over = 0.0 if over < 0 else over
        weight = 1 - over / (2 * _CORNER) if over < 2 * _CORNER else 0.0
        clipped = model - over * over / (4 * _CORNER) if over < 2 * _CORNER else ceiling
        fall = 5 * model * u * weight
        slopes[0, i] = model * weight
        slopes[1, i] = 2 * fall * scale * ((c - e1) * dx - e2 * dy)
        slopes[2, i] = 2 * fall * scale * ((c + e1) * dy - e2 * dx)
        slopes[3, i] = 2 * fall * q
        slopes[4, i] = fall * scale * (plus - e1 / c * square)
        slopes[5, i] = fall * scale * (cross - e2 / c * square)
        slopes[6, i] = pixels[LIGHT, i] - clipped
    chi = 0.0
    for a in range(7):
        for b in range(a, 7):
            total = 0.0
            for i in range(n):
                total += slopes[a, i] * slopes[b, i]
            if a == 6:
                chi = total
            else:
                system[a, b] = total
                if b < 6:
                    system[b, a] = total
    for a in range(6):
        system[a, a] += prior[1, a]
        system[a, 6] += prior[1, a] * (prior[0, a] - theta[a])
        chi += prior[1, a] * (prior[0, a] - theta[a]) * (prior[0, a] - theta[a])
    return chi


@kernel
def fit(pixels: Floats, ceiling: float, prior: Floats, theta: Floats, slopes: Floats, work: Floats) -> None:
    """Levenberg-Marquardt for `theta`: ln A, x, y, ln FWHM and two components of the elongation.

    `pixels` is (4, n): x, y, I in units of the noise, and 1 if saturated. `prior` is (2, 6): the start, and
    the precision with which each parameter is held to it. `work` is (4, 6, 13) zeros; `work[0, :, 7:]` ends
    as the covariance, and the last row of (7, n) `slopes` as the residuals.
    """
    system, best, tried, trial = work[0], work[1], work[2], work[3, 0]
    for a in range(6):
        trial[a] = prior[0, a]
    least, damping = np.inf, 0.1
    for _ in range(60):
        chi = _normal(pixels, ceiling, trial, prior, slopes, tried)
        gain = least - chi
        if gain > 0:
            least, damping = chi, damping / 10
            for a in range(6):
                theta[a] = trial[a]
                for b in range(7):
                    best[a, b] = tried[a, b]
        else:
            damping = 10 * damping + 0.01
        done = abs(gain) < 1e-3 + 1e-6 * least
        # The identity stands beside the normal equations, so that solving them gives the inverse too.
        for a in range(6):
            for b in range(13):
                system[a, b] = best[a, b] if b < 7 else 1.0 if b == a + 7 else 0.0
            system[a, a] *= 1.0 if done else 1 + damping
        _solve(system)
        if done:
            break
        for a in range(6):
            step = system[a, 6]
            trial[a] = theta[a] + (1.0 if step > 1 else -1.0 if step < -1 else step)
        trial[3] = trial[3] if trial[3] > np.log(NARROWEST) else np.log(NARROWEST)
    _normal(pixels, ceiling, theta, prior, slopes, tried)


@kernel
def gather(light: Floats, kinds: Kinds, x: float, y: float, radius: float, noise: float, pixels: Floats) -> int:
    """Put the visible pixels of a circle into the columns of `pixels`, as `fit` takes them; count them."""
    n = 0
    top, bottom = span(y, radius, light.shape[0])
    left, right = span(x, radius, light.shape[1])
    for i in range(top, bottom):
        for j in range(left, right):
            if kinds[i, j] != HIDDEN and (i - y) * (i - y) + (j - x) * (j - x) <= radius * radius:
                pixels[X, n], pixels[Y, n], pixels[LIGHT, n] = j, i, light[i, j] / noise
                pixels[SATURATED, n] = 1.0 if kinds[i, j] == CLIPPED else 0.0
                n += 1
    return n


@kernel
def summary(segment: Floats, noise: float) -> tuple[float, float, float, float]:
    """In units of the noise: the peak, the sum, the pixels above half the peak, and the level of saturation."""
    peak = total = core = ceiling = clipped = 0.0
    for i in range(len(segment)):
        peak = segment[i, LIGHT] if segment[i, LIGHT] > peak else peak
        total += segment[i, LIGHT]
        ceiling += segment[i, LIGHT] * segment[i, SATURATED]
        clipped += segment[i, SATURATED]
    for i in range(len(segment)):
        core += segment[i, LIGHT] > peak / 2
    return peak / noise, total / noise, core, ceiling / (clipped * noise) if clipped > 0 else np.inf


@kernel
def residuals(pixels: Floats, slopes: Floats, x: float, y: float, fwhm: float) -> tuple[float, float, float, float]:
    """After `fit`: Σ model², the mean squared residual under the model, and the halo with its error."""
    power = flux = misfit = weights = halo = count = 0.0
    for i in range(pixels.shape[1]):
        residual = slopes[6, i]
        model = pixels[LIGHT, i] - residual
        power += model * model
        flux += model
        misfit += slopes[0, i] * residual * residual
        weights += slopes[0, i]
        dx, dy = pixels[X, i] - x, pixels[Y, i] - y
        square = dx * dx + dy * dy
        ring = 1.0 if fwhm * fwhm < square < 9 * fwhm * fwhm else 0.0
        halo += ring * residual
        count += ring
    return power, misfit / weights, halo / flux, np.sqrt(count if count > 1 else 1.0) / flux


@kernel
def spreads(pixels: Floats, x: float, y: float, widths: Floats, out: Floats) -> None:
    """G·I / φ·I − G·φ / φ·φ (Desai et al. 2012) over the unsaturated pixels, for a round PSF φ of each FWHM.

    G is φ convolved with an exponential disc of scale h = FWHM / 16, to second order: φ + 1.5 h² ∇²φ.
    """
    for k in range(len(widths)):
        scale = 4 * K / (widths[k] * widths[k])
        psf_light = wide_light = psf_psf = wide_psf = 0.0
        for i in range(pixels.shape[1]):
            dx, dy = pixels[X, i] - x, pixels[Y, i] - y
            q = scale * (dx * dx + dy * dy)
            u = 1 / (1 + q)
            psf = (u * u) * (u * u) * u * (1 - pixels[SATURATED, i])
            wider = psf * u * u * (5 * q - 1) * (1.5 / 256 * 80 * K)
            psf_light += psf * pixels[LIGHT, i]
            wide_light += wider * pixels[LIGHT, i]
            psf_psf += psf * psf
            wide_psf += wider * psf
        out[k] = wide_light / psf_light - wide_psf / psf_psf if psf_light > 0 else np.nan
