"""How often a lot that is just over its limit passes, and how often one that is well under or over is told."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import selectfw
from selectfw.evaluation.purity import Verdict, rule
from selectfw.prediction.lots import Lot
from selectfw.prediction.purity import evidence_of

BEANS = Path(__file__).resolve().parents[2] / "shared" / "data" / "grain" / "Dry_Bean_Dataset.xlsx"
JUST_OVER = 1.01
SIZES = (400, 2000, 20_000)


def _verdict(counts: np.ndarray, confusion: np.ndarray, of: int, limit: float) -> Verdict:
    """`counts` are those of the K classes, and last that of the far objects."""
    near, classes = counts[:-1], [str(k) for k in range(len(confusion))]
    lot = Lot("", near, np.append(counts[-1], np.zeros_like(near[1:])), near)
    return rule(evidence_of(lot, None, classes, of, confusion), limit).verdict


def _simulated(limit: float, false: float, missed: float, far: float, trained: int, excess: float, lots: int) -> str:
    """Each lot has its own model, whose held-out errors are drawn from the true rates."""
    rng = np.random.default_rng(0)
    rates = np.array([[1 - false, false], [missed, 1 - missed]])
    chances = np.append((1 - far) * np.array([1 - excess * limit, excess * limit]) @ rates, far)
    cells = []
    for size in SIZES:
        confusions = (np.array([rng.multinomial(trained, row) for row in rates]) for _ in range(lots))
        verdicts = Counter(_verdict(rng.multinomial(size, chances), each, 0, limit) for each in confusions)
        cells.append(f"{verdicts[Verdict.PASS] / lots:6.1%} /{verdicts[Verdict.FAIL] / lots:6.1%}")
    return "  ".join(cells)


def _beans(limit: float, trainings: int = 4) -> None:
    """Real errors: LDA is trained on 2,000 beans, and lots of each pair of varieties are drawn from the others."""
    beans, rng = pd.read_excel(BEANS, engine="calamine").drop_duplicates(), np.random.default_rng(0)
    spec = {"data": {"label": "Class"}, "classifiers": ["lda"], "selection": {"max_features": 6}}
    spec |= {"panels": {"sizes": []}, "importance": {"subsets": 0}}
    passes: dict[int, list[bool]] = {size: [] for size in SIZES}
    for training in range(trainings):
        shuffled = beans.sample(frac=1, random_state=training)
        with tempfile.TemporaryDirectory() as folder:
            selectfw.run(spec, Path(folder) / "beans", data=shuffled[:2000], jobs=0)
            model = selectfw.load_model(Path(folder) / "beans")
        answers, K = model.predict(shuffled[2000:]), len(model.classes)
        outcome = np.where(answers["far"], K, pd.Index(model.classes).get_indexer(answers["predicted"]))
        rates = pd.crosstab(shuffled["Class"][2000:].to_numpy(), outcome, normalize="index")
        rates = rates.loc[model.classes].reindex(columns=range(K + 1), fill_value=0).to_numpy()
        confusion = np.array(model.stored.confusions[model.name])
        for of in range(K):
            # The variety that is most often taken for the lot's own.
            impurity = int(np.argmax(rates[:, of] - (np.arange(K) == of)))
            chances = (1 - JUST_OVER * limit) * rates[of] + JUST_OVER * limit * rates[impurity]
            for size in SIZES:
                counts = rng.multinomial(size, chances, 5)
                passes[size] += [_verdict(each, confusion, of, limit) is Verdict.PASS for each in counts]
    shares = "  ".join(f"{np.mean(passes[size]):6.1%}" for size in SIZES)
    print(f"Dry Bean, just over {limit:.0%}, {len(passes[SIZES[0]])} lots of each size, passed: {shares}")


def run() -> None:
    print(f"Passed / failed, in lots of {SIZES} objects")
    models = ((0, 0, 0, 1000), (0.005, 0.02, 0.01, 250), (0.01, 0.02, 0, 5000), (0.05, 0.1, 0, 500), (0, 0.3, 0, 30))
    for false, missed, far, trained in models:
        print(f"{false:.1%} false alarms, {missed:.0%} missed, {far:.0%} far, {trained} training objects a class")
        for excess, lots in ((JUST_OVER, 1000), (0.1, 50), (3, 50)):
            print(f"  {excess:4g} times a limit of 2%: {_simulated(0.02, false, missed, far, trained, excess, lots)}")
    if BEANS.is_file():
        _beans(0.05)
