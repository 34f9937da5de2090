"""What one slipped decimal point does to the ranking, and how many values of real tables are taken for such slips."""

import numpy as np
import pandas as pd

import selectfw
from benchmarks import gaps, strangers
from benchmarks.commands import DATA, in_processes
from selectfw.procedure.wild import wild_cells

SPEC = {"classifiers": ["lda", "rda"], "selection": {"search": "none"}, "panels": {"sizes": []}}
TABLES = ("SDSS magnitudes", "dates", "wdbc", "sonar", "glass")
FACTORS = (10, 1000, 0.1)
MOST_ROWS, DRAWS = 300, 5


def _ranking(table: pd.DataFrame, wild_values: str) -> list[str]:
    data = {"label": "class", "wild_values": wild_values}
    return [row.name for row in selectfw.run(SPEC | {"data": data}, data=table, jobs=0).outcome.ranking]


def _ranks(task: tuple[pd.DataFrame, int]) -> dict[str, int]:
    """Of the best feature, once one of its values is wrong."""
    table, seed = task
    table = table.sample(min(len(table), MOST_ROWS), random_state=seed).reset_index(drop=True)
    best = _ranking(table, "fill")[0]
    row, ranks = table[best].ne(0).idxmax(), {}
    for factor in FACTORS:
        slipped = table.assign(**{best: table[best] * np.where(table.index == row, factor, 1)})
        for choice in ("keep", "fill"):
            ranks[f"× {factor}: {choice}"] = _ranking(slipped, choice).index(best) + 1
    return ranks


def run() -> None:
    if not DATA.is_dir():
        print("Not measured: set DATA to the folder of the real data.")
        return
    for name, table in strangers.real_tables():
        X = table.drop(columns=["class", "group"], errors="ignore").to_numpy(dtype=float)
        print(f"{name}: {len(wild_cells(X, pd.factorize(table['class'])[0]))} wild values of {X.size:,}")
    tables = gaps.real_tables()
    tasks = [(tables[name], seed) for name in TABLES for seed in range(DRAWS)]
    ranks = pd.DataFrame(in_processes(_ranks, tasks), index=np.repeat(TABLES, DRAWS))
    print(ranks.groupby(level=0, sort=False).mean().round(1).to_string())
