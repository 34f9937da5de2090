"""Tables as they are read, before a label or any other role is looked for."""

from dataclasses import replace

from selectfw.data.reading.sentinels import blank_sentinels
from selectfw.data.reading.tables import read_whole
from selectfw.registry import installed
from selectfw.spec.data import Reading


def read_table(path, **keys):
    """With NaN for its sentinels."""
    reading = Reading(**keys)
    table = read_whole(path, installed(), reading)
    return replace(table, notes=(*table.notes, *blank_sentinels(table, table.names, reading).notes))


def frame_of(table):
    return table.select(table.names)
