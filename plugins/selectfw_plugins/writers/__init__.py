"""Writers of Parquet, FITS and ECSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from selectfw.plugin import Writer, hookimpl

if TYPE_CHECKING:
    import pandas as pd


class Parquet(Writer):
    """Parquet."""

    name = "parquet"
    suffixes = (".parquet", ".pq")

    def write(self, parts: "Iterable[pd.DataFrame]", path: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
        first = next(tables)
        with pq.ParquetWriter(path, first.schema) as file:
            file.write_table(first)
            for table in tables:
                file.write_table(table)


class Fits(Writer):
    """A FITS binary table. Characters that are not ASCII are escaped."""

    name = "fits"
    suffixes = (".fits", ".fit", ".fts")
    requires = ("astropy",)
    extra = "astro"

    def write(self, parts: "Iterable[pd.DataFrame]", path: Path) -> None:
        from selectfw_plugins.writers.astro import write_fits

        write_fits(parts, path)


class Ecsv(Writer):
    """astropy's Enhanced CSV, which keeps the types of its columns."""

    name = "ecsv"
    suffixes = (".ecsv",)
    requires = ("astropy",)
    extra = "astro"

    def write(self, parts: "Iterable[pd.DataFrame]", path: Path) -> None:
        from selectfw_plugins.writers.astro import write_ecsv

        write_ecsv(parts, path)


@hookimpl
def selectfw_writers() -> list[Writer]:
    return [Parquet(), Fits(), Ecsv()]
