import numpy as np
import PIL.Image
import pytest

import selectfw
from pages import IMAGE, LONG, SCRIPT, run, table
from selectfw.report.page import write_page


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
    """Bands with a stretch cut out, beside two columns of size."""
    bands = [f"{place} nm" for place in (*range(1100, 2100, 2), *range(2300, 3320, 2))]
    frame = table([*bands, "area", "major-axis length"], ["x", "y"], 10)
    return run(frame, selection={"max_features": 2})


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


def photos(folder):
    """Photos of round and of long kernels, with one long kernel filed as round. One photo of each has two."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-48:48, -48:48]

    def kernel(is_long):
        a, b = rng.normal((32, 12) if is_long else (20, 18), 0.8)
        return np.where((x / a) ** 2 + (y / b) ** 2 < 1, 200, 20) + rng.integers(8, size=x.shape)

    for label in ("long", "round"):
        (folder / "photos" / label).mkdir(parents=True)
        for number in range(14):
            pixels = np.hstack([kernel(label == "long" or number == 13) for _ in range(1 if number else 2)])
            PIL.Image.fromarray(pixels.astype(np.uint8)).save(folder / "photos" / label / f"{number}.png")
    spec = {
        "data": {"path": str(folder / "photos")},
        "extractors": ["size", "shape"],
        "classifiers": ["lda"],
        "selection": {"max_features": 1},
        "validation": {"folds": 3},
        "importance": {"subsets": 4, "max_size": 1},
    }
    return selectfw.run(spec, folder / "out", jobs=0)


CASES = {
    case.__name__: case for case in (awkward, everything, bare, single, spectra, crowded, campaign, described, photos)
}


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """The results of a case, and the folder of its report. Each is made once."""
    made = {}

    def report(name):
        if name not in made:
            folder = tmp_path_factory.mktemp(name)
            results = CASES[name](folder)
            if results.folder is None:
                write_page(results.outcome, results.predictions, folder)
            made[name] = results, results.folder or folder
        return made[name]

    report.names = list(CASES)
    return report
