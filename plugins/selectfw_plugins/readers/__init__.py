"""Readers of tables and of spectra."""

from selectfw.plugin import Reader, hookimpl
from selectfw_plugins.readers.arff import Arff
from selectfw_plugins.readers.astro import Ecsv, Fits, SExtractor, VOTable
from selectfw_plugins.readers.delimited import Delimited
from selectfw_plugins.readers.hdf5 import Hdf5
from selectfw_plugins.readers.jcamp import Jcamp
from selectfw_plugins.readers.matlab import Matlab
from selectfw_plugins.readers.npy import Npy, Npz
from selectfw_plugins.readers.opus import Opus
from selectfw_plugins.readers.parquet import Parquet
from selectfw_plugins.readers.spc import Spc
from selectfw_plugins.readers.workbook import Workbook
from selectfw_plugins.readers.xy import XY


@hookimpl
def selectfw_readers() -> list[Reader]:
    tables = [Delimited(), Workbook(), Arff(), Parquet(), SExtractor(), Fits(), VOTable(), Ecsv()]
    return [*tables, Npy(), Npz(), Hdf5(), Matlab(), Opus(), Jcamp(), Spc(), XY()]
