"""The `data:` section."""

from typing import Literal

from pydantic import Field

from selectfw.spec.base import Many, Section
from selectfw.spec.images import ImagesSpec

PATH_KEYS: tuple[tuple[str, ...], ...] = (
    ("path",),
    ("test",),
    ("labels", "path"),
    ("images", "catalogue"),
    ("images", "masks"),
    ("images", "stars"),
    ("images", "white"),
    ("images", "dark"),
)
"""The keys under `data:` whose values are paths, or lists of them."""


class Reading(Section):
    """How to read a file of rows. What is left out is guessed."""

    format: str | None = None
    """The name of a reader."""
    sheet: str | None = None
    """The sheet, HDU, table or kind of spectrum to read in a file that holds several: its name, or its number."""
    encoding: str | None = None
    """The encoding of a text file, such as utf-8 or cp1251."""
    separator: str | None = None
    """One character, `tab` or `whitespace`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one may separate thousands."""
    skip_rows: int | None = Field(default=None, ge=0)
    """The number of lines above the header, or above the data where there is no header."""
    header: bool | None = None
    """Whether the first row after those holds the names of the columns."""
    unit_rows: int | None = Field(default=None, ge=0, le=20)
    """The number of rows of units or remarks between the header and the data."""
    columns: Many[str] | None = None
    """A name for each column, in the file's order."""
    transpose: bool = False
    """Whether each sample is a column, with the names of the measurements in the first column."""
    missing: Many[str | None] = Field(default_factory=list)
    """Words and numbers that mean a missing value, beside the usual ones."""
    sentinels: bool = True
    """Whether numbers such as -9999, and a magnitude of 99, are recognised as missing values."""
    resample: bool = False
    """Whether spectra on different axes are interpolated onto one, and new spectra onto that of training."""

    @property
    def missing_words(self) -> set[str]:
        return {word.strip().lower() for word in self.missing if word}


class LabelTable(Reading):
    """A second table that holds the labels."""

    path: str
    on: str | None = None
    """Its column that matches the rows' id. Default: the one named like the id."""


class DataSpec(Reading):
    """Where the rows are, and what their columns mean."""

    path: Many[str] | None = None
    """A table, several tables to stack, a folder of spectra, or images."""
    example: str | None = None
    """The name of an embedded data set, in place of a path."""
    label: str | None = None
    """The column of classes: its name, its number from 1, `first` or `last`."""
    labels: LabelTable | None = None
    """A second table that holds the labels, joined on the id."""
    id: str | None = None
    """The column that names each row in the predictions, or `row` for the row's number."""
    group: str | None = None
    """The column that is equal in rows that must be left out together, or `none`. Left out, one is looked for."""
    features: Many[str] | None = None
    """Names or patterns of the candidates. Default: every numeric column that is a measurement."""
    ignore: Many[str] = Field(default_factory=list)
    """Names or patterns of columns that are no candidates."""
    categorical: Many[str] = Field(default_factory=list)
    """Names or patterns of columns whose numerals are categories. They become candidates."""
    missing_as_feature: Many[str] = Field(default_factory=list)
    """Names or patterns of columns whose gaps mean something. Each adds the candidate NAME_is_missing."""
    unlabelled: Many[str] = Field(default_factory=list)
    """Labels that mean a row has no class, such as -1 or unknown."""
    repeats: Literal["auto", "keep", "once"] = "auto"
    """Whether equal rows count once. `auto` does that where chance would not explain them."""
    round_alike: bool = True
    """Whether a column that one class has with fewer decimals is rounded so in the others too."""
    wild_values: Literal["fill", "keep"] = "fill"
    """Whether a lone value far beyond all others of its column is trained on as a gap, or as it is."""
    two_scales: Many[str] = Field(default_factory=list)
    """Names or patterns of columns whose values are right, though they seem to come in two units."""
    merge_labels: bool = True
    """Whether labels that are clearly slips in letter case, such as Star and STAR, are one class."""
    test: str | None = None
    """A table that is scored once, by the final models."""
    test_sheet: str | None = None
    """Its sheet or table, if that is not `sheet`: for test rows that lie in the training file."""
    images: ImagesSpec = Field(default_factory=ImagesSpec)
    """How objects are found in images."""
