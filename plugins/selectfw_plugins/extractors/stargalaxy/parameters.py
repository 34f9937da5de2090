"""The parameters of the star/galaxy extractors. All share them, but for those of measuring a family."""

from typing import Literal

from selectfw.plugin import Parameter

FINDING = (
    Parameter("threshold", float, 1.5, "t1, the detection threshold, in units of the sky's noise.", 0.1, 1000),
    Parameter("stamp", int, 65, "The side, in pixels, of the box cut from a frame. Large objects get more.", 17, 1025),
    Parameter("match_radius", float, 3.0, "How far, in pixels, a segment may lie from its position.", 0, 100),
    Parameter("saturation", float | None, None, "The value from which pixels are clipped. Guessed if left out."),
    Parameter("negative", bool, False, "Whether objects are dark on a light sky."),
    Parameter("hdu", str | None, None, "The number or name of the FITS extension, or of the array, to read."),
    Parameter("bad_bits", int | None, None, "The bits of a mask that mean bad. 0 ignores masks and weights.", 0),
    Parameter("band", int | None, None, "Which of a TIFF's pages or samples to measure, from 1.", minimum=1),
)
BANDS = (
    Parameter(
        "bands", list[str] | str | None, None, "The names of a cube's planes, or the bands to use; or `separate`."
    ),
    Parameter("detection", str, "sum", "The band in which objects are found and shapes measured, or their sum."),
    Parameter("stack", bool | None, None, "Whether an array's first axis counts cutouts. Guessed if left out."),
    Parameter(
        "softening",
        Literal["sdss"] | float | dict[str, float] | None,
        None,
        "For pixels in asinh magnitudes: b in maggies, as one number, by band, or `sdss`.",
    ),
)
EXPOSURE = (
    Parameter(
        "zero_point",
        float | str | dict[str, float] | None,
        None,
        "The magnitude of one count, as one number or by band, or its key in the header.",
    ),
    Parameter("pixel_scale", float | str | None, None, "A pixel's side in arcseconds, or its key in the header."),
    Parameter("fwhm", float | str | None, None, "The stars' FWHM or its key: in pixels, unless `arcsec` follows."),
)
MEASURING = {
    "traditional": (Parameter("spike_angle", float, 0.0, "Degrees from the x axis towards y to a spike."),),
    "haralick": (Parameter("window", int, 17, "The side, in pixels, of the window. Made odd.", 3, 1025),),
    "morphology": (),
}
