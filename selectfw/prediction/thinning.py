"""An even sample of a stream of rows, in bounded memory."""

import numpy as np

from selectfw.plugin import Floats


class Thinned:
    """Every row at first. Whenever that comes to more than `most`, every second one of those."""

    def __init__(self, width: int, most: int) -> None:
        self.rows: Floats = np.empty((0, width))
        self._most = most
        self._step = 1
        self._seen = 0

    def add(self, rows: Floats) -> None:
        self.rows = np.concatenate([self.rows, rows[-self._seen % self._step :: self._step]])
        self._seen += len(rows)
        while len(self.rows) > self._most:
            self.rows = self.rows[::2].copy()
            self._step *= 2
