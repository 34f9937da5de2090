"""How often a lot that is just over its limit passes, and how often one that is well under or over is told."""

import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import selectfw
from selectfw.evaluation.purity import Verdict, rule
from selectfw.prediction.lots import Lot
from selectfw.prediction.model import SavedModel
from selectfw.prediction.purity import evidence_of

BEANS = Path(__file__).resolve().parents[2] / "shared" / "data" / "grain" / "Dry_Bean_Dataset.xlsx"
JUST_OVER = 1.01
SIZES = (400, 2000, 20_000)


def _verdict(counts: np.ndarray, confusion: np.ndarray, of: int, limit: float, what: str | None = None) -> Verdict:
    """`counts` are those of the K classes, and last that of the far objects."""
    near, classes = counts[:-1], [str(k) for k in range(len(confusion))]
    far = np.append(counts[-1], np.zeros_like(near[1:]))
    lot = Lot("", np.array([near, far]), far, near)
    return rule(evidence_of(lot, what, classes, of, confusion, np.zeros(len(near))), limit).verdict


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


def _of_one_class(limit: float, trained: int, lots: int = 300) -> None:
    """Three classes in a row, with each order and several mixes. The limit is on the last."""
    rng, passes, fails = np.random.default_rng(0), [], []
    in_a_row = np.array([[0.87, 0.13, 0], [0.13, 0.74, 0.13], [0, 0.13, 0.87]])
    for order, second, size in product(([0, 1, 2], [1, 0, 2], [0, 2, 1]), (0, 0.1, 0.5), SIZES):
        rates = in_a_row[order][:, order]
        chances = np.append(np.array([1 - second - limit, second, limit]) @ rates, 0)
        draws = ((rng.multinomial(size, chances), rng.multinomial(trained, rates)) for _ in range(lots))
        verdicts = Counter(_verdict(counts, confusion, 0, limit, "2") for counts, confusion in draws)
        passes.append(verdicts[Verdict.PASS] / lots)
        fails.append(verdicts[Verdict.FAIL] / lots)
    print(
        f"One class of three at its limit, {trained} training objects a class, {len(passes)} settings: "
        f"{np.mean(passes):.1%} pass (at most {max(passes):.1%}), {np.mean(fails):.1%} fail (at most {max(fails):.1%})"
    )


def _of_one_farm(limit: float, farms: int, trainings: int = 5, lots: int = 40) -> None:
    """Farms differ by half a standard deviation, and the classes by three. Each lot is from a new farm."""
    rng, verdicts, covered = np.random.default_rng(0), Counter(), []

    def farm(name: int, size: int, share: float) -> pd.DataFrame:
        is_bad = rng.random(size) < share
        length = rng.normal(0, 0.5) + rng.normal(3.0 * is_bad)
        return pd.DataFrame({"length": length, "kind": np.where(is_bad, "bad", "good"), "farm": f"F{name}"})

    for _ in range(trainings):
        table = pd.concat([farm(name, 50, 0.5) for name in range(farms)], ignore_index=True)
        model = _trained(table, {"label": "kind", "group": "farm"})
        for _ in range(lots):
            lot = farm(farms, 2000, limit)
            verdicts[model.purity(lot, limit, of="good", anyway=True)["verdict"].item()] += 1
            bad = model.composition(lot, anyway=True).set_index("class").loc["bad"]
            covered.append(bad["low"] <= limit <= bad["high"])
    print(
        f"A new farm at its limit, after {farms} farms, {len(covered)} lots: "
        f"{verdicts['pass'] / len(covered):.1%} pass, {verdicts['fail'] / len(covered):.1%} fail, "
        f"and {np.mean(covered):.1%} of the shares' intervals cover"
    )


def _trained(table: pd.DataFrame, data: dict[str, str]) -> SavedModel:
    spec = {"data": data, "classifiers": ["lda"], "selection": {"max_features": 6}}
    spec |= {"panels": {"sizes": []}, "importance": {"subsets": 0}}
    with tempfile.TemporaryDirectory() as folder:
        selectfw.run(spec, Path(folder) / "model", data=table, jobs=0)
        return selectfw.load_model(Path(folder) / "model")


def _beans(limit: float, trainings: int = 4) -> None:
    """Real errors: LDA is trained on 2,000 beans, and lots of each pair of varieties are drawn from the others."""
    beans, rng = pd.read_excel(BEANS, engine="calamine").drop_duplicates(), np.random.default_rng(0)
    passes: dict[int, list[bool]] = {size: [] for size in SIZES}
    for training in range(trainings):
        shuffled = beans.sample(frac=1, random_state=training)
        model = _trained(shuffled[:2000], {"label": "Class"})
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
    for trained in (200, 3000):
        _of_one_class(0.02, trained)
    for farms in (10, 60):
        _of_one_farm(0.05, farms)
    if BEANS.is_file():
        _beans(0.05)
