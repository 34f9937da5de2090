import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.report.page import write_page

QUICK = {"validation": {"folds": 3}, "importance": {"subsets": 6, "max_size": 2}, "tuning": {"trials": 3}}
SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "<img src=x onerror=\"document.title='ran'\">"
LONG = "a_very_long_name_" * 5 + "W" * 60


def table(features, classes, rows=12):
    """`rows` of each class, whose centres differ in the first four features."""
    rng = np.random.default_rng(0)
    y, X = np.repeat(np.arange(len(classes)), rows), rng.normal(size=(rows * len(classes), len(features)))
    X[:, :4] += 2 * rng.normal(size=(len(classes), 4))[y, : len(features)]
    return pd.DataFrame(X, columns=features).assign(kind=np.array(classes)[y])


def run(frame, data=None, **spec):
    spec = QUICK | {"classifiers": ["lda"], "data": {"label": "kind"} | (data or {})} | spec
    return selectfw.run(spec, data=frame, jobs=0)


def awkward(folder):
    frame = table([SCRIPT, "=1+1", "$x$", "_a", "粒の長さ", r"$\frac$", LONG, "bell\x07"], ["$y$", IMAGE, "_b", "小麦"])
    frame["<b>lot"] = np.resize(["$p$", "<i>", "_q"], len(frame))
    return run(
        frame,
        name="<u>&amp;",
        classifiers=[{"lda": {"label": "<s>$z$"}}, {"rda": {"label": "_r"}}],
        report={"bins": ["<b>lot", "$x$"], "rival": {"column": "=1+1", "class": "_b"}, "purity": {"小麦": 0.8}},
    )


def everything(folder):
    frame = table(["a", "b", "c", "d", "e"], ["galaxy", "star"], 40)
    frame = frame.assign(copy=frame["a"] + 0.05 * frame["e"] ** 2, constant=1.0, lot=np.arange(80) % 20)
    frame.loc[3, "b"], frame.loc[0, "kind"] = np.nan, "star"
    frame.to_csv(folder / "train.csv", index=False)
    frame.iloc[::4].assign(e=0.25, lot=99).to_csv(folder / "test.csv", index=False)
    return run(
        None,
        {"path": str(folder / "train.csv"), "test": str(folder / "test.csv"), "group": "lot"},
        classifiers=["lda", "rda"],
        selection={"search": "stepwise", "criterion": "brier", "blocks": {"ab": ["a", "b"]}},
        tuning={"trials": 3, "joint": True},
        validation={"folds": 3, "repeats": 2},
        report={"bins": "a", "rival": {"column": "c", "class": "star"}, "purity": {"star": 0.6}},
    )


def bare(folder):
    off = {"validation": {"folds": 0}, "importance": {"subsets": 0}, "selection": {"search": "none"}}
    return run(table(["a", "b", "c"], ["x", "y"]), **off, report={"purity": {"x": 0.9}})


def single(folder):
    return run(table(["a"], ["x", "y", "z"]))


def spectra(folder):
    frame = table([f"nm{1100 + 2 * j}" for j in range(3000)], ["x", "y"], 10)
    return run(frame, classifiers=["lda", "qda"], selection={"max_features": 2})


def crowded(folder):
    classes = [f"Triticum aestivum, variety number {k:02} of the northern trial" for k in range(20)]
    frame = table([f"{LONG}{j}{LONG}" for j in "abcdef"], classes, 6)
    return run(frame, report={"bins": frame.columns[0]})


def campaign(folder):
    vary = {"selection.search": ["forward", "backward"], "classifiers": [["lda"], [{"rda": {"label": SCRIPT}}]]}
    frame = table([SCRIPT, "b", "c"], [IMAGE, "y"])
    return run(frame, tuning={"trials": 2, "joint": True}, campaign={"vary": vary})


def described(folder):
    classifiers = [{"plsda": {"components": 2}}, "canonical"]
    return run(table([SCRIPT, "b", "c"], ["x", "y", "z"]), classifiers=classifiers, selection={"search": "none"})


CASES = {case.__name__: case for case in (awkward, everything, bare, single, spectra, crowded, campaign, described)}


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """The results of a case, and the folder of its report. Each is made once."""
    made = {}

    def report(name):
        if name not in made:
            folder = tmp_path_factory.mktemp(name)
            made[name] = CASES[name](folder), folder
            write_page(made[name][0].outcome, made[name][0].predictions, folder)
        return made[name]

    report.names = list(CASES)
    return report
