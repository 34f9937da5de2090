"""The default study on 1,000,000 × 30, or on as many rows as ROWS says: its time, and its memory."""

import os
import re
import tempfile
from pathlib import Path

from benchmarks.commands import saved, timed
from benchmarks.tables import simulated_table

COLUMNS = 30


def run() -> None:
    rows = int(os.environ.get("ROWS", 1_000_000))
    counts, size = (7 * rows // 10, 2 * rows // 10, rows // 10), 8 * rows * COLUMNS
    with tempfile.TemporaryDirectory() as scratch:
        table = saved(*simulated_table(counts, COLUMNS), Path(scratch, "large.csv"))
        study = timed("rank", table, "--label", "kind", "--jobs", 2, "--out", Path(scratch, "out"), sum_memory=True)
    print(f"{rows:,} × {COLUMNS}: {study.seconds:,.0f} s ({study.cpu_seconds:,.0f} CPU s), foretold {study.foretold} s")
    for title, peak in (("the largest process", study.largest_process), ("all together", study.all_processes)):
        print(f"Memory of {title}: {peak / 1e6:,.0f} MB, or {peak / size:.1f} times the table (target 6)")
    print(*(line for line in study.printed.splitlines() if re.search("very long|best model is", line)), sep="\n")
