"""All that a plugin may import, beside `kernels` for compiled code, and `pictures` and `masks` for image files."""

import pluggy

from selectfw.errors import CannotFit, InputError, listing, nearest
from selectfw.installation import install_command
from selectfw.plugin.base import Floats, Ints, Parameter, Params, Plugin, Range
from selectfw.plugin.classifier import TOLERANCE, Classifier, Model, Racer, Scorer, Scores, Shape
from selectfw.plugin.decision import decide
from selectfw.plugin.encoding import likely_encoding
from selectfw.plugin.estimator import Estimator
from selectfw.plugin.example import Example
from selectfw.plugin.extractor import Condition, Extractor, Feature, Settled
from selectfw.plugin.image import Band, Files, Hints, Image, Planes, Segment
from selectfw.plugin.patterns import match_columns
from selectfw.plugin.reader import Cells, Claim, Columns, Reader, Source, Spectrum, SpectrumReader, Stretch
from selectfw.plugin.sample import Blocks, Sample
from selectfw.plugin.search import Extent, Merit, Moves, Search, Visit, Walk, Workload
from selectfw.plugin.transform import Transform
from selectfw.plugin.writer import Writer

hookimpl = pluggy.HookimplMarker("selectfw")

__all__ = [
    "TOLERANCE",
    "Band",
    "Blocks",
    "CannotFit",
    "Cells",
    "Claim",
    "Classifier",
    "Columns",
    "Condition",
    "Estimator",
    "Example",
    "Extent",
    "Extractor",
    "Feature",
    "Files",
    "Floats",
    "Hints",
    "Image",
    "InputError",
    "Ints",
    "Merit",
    "Model",
    "Moves",
    "Parameter",
    "Params",
    "Planes",
    "Plugin",
    "Racer",
    "Range",
    "Reader",
    "Sample",
    "Scorer",
    "Scores",
    "Search",
    "Segment",
    "Settled",
    "Shape",
    "Source",
    "Spectrum",
    "SpectrumReader",
    "Stretch",
    "Transform",
    "Visit",
    "Walk",
    "Workload",
    "Writer",
    "decide",
    "hookimpl",
    "install_command",
    "likely_encoding",
    "listing",
    "match_columns",
    "nearest",
]
