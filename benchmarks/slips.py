"""What a slipped decimal point or some zeros do to the ranking, and how many real values are taken for slips."""

import numpy as np
import pandas as pd

import selectfw
from benchmarks import gaps, strangers
from benchmarks.commands import DATA, in_processes
from selectfw.study.wild import wild_cells

SPEC = {"classifiers": ["lda", "rda"], "selection": {"search": "none"}, "panels": {"sizes": []}}
TABLES = ("SDSS magnitudes", "dates", "wdbc", "sonar", "glass")
FACTORS = (10, 1000, 0.1)
MOST_ROWS, DRAWS, ZEROS = 300, 5, 0.05
CHOICES = {"as written": {"wild_values": "keep", "sentinels": False}, "default": {}}


def _ranking(table: pd.DataFrame, choice: str) -> list[str]:
    data = {"label": "class"} | CHOICES[choice]
    return [row.name for row in selectfw.run(SPEC | {"data": data}, data=table, jobs=0).outcome.ranking]


def _ranks(task: tuple[pd.DataFrame, int]) -> dict[str, int]:
    """Of the best feature, once some of its values are wrong."""
    table, seed = task
    table = table.sample(min(len(table), MOST_ROWS), random_state=seed).reset_index(drop=True)
    best = _ranking(table, "default")[0]
    is_slipped = table.index == table[best].ne(0).idxmax()
    faults = {f"× {factor}": np.where(is_slipped, factor, 1) for factor in FACTORS}
    faults["zeros"] = table.index >= ZEROS * len(table)
    ranks = {}
    for fault, factors in faults.items():
        faulty = table.assign(**{best: table[best] * factors})
        for choice in CHOICES:
            ranks[f"{fault}: {choice}"] = _ranking(faulty, choice).index(best) + 1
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
