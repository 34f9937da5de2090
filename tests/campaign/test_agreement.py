"""A campaign says nothing more hopeful than its studies do."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from lots import rows
from studies import study


@pytest.mark.parametrize("criterion", ["error", "balanced_error"])
def test_it_gives_the_test_error_and_no_lower_error_of_a_panel(tmp_path, criterion):
    later = rows(1, 50)
    later.assign(kind=later["kind"].map({"rye": "wheat", "wheat": "rye"})).to_csv(tmp_path / "test.csv", index=False)
    keys = {"panels": {"sizes": [1, 2]}, "selection": {"criterion": criterion}, "importance": {"subsets": 0}}
    keys["campaign"] = {"vary": {"priors": ["proportional", "equal"]}}
    results = study(
        rows(0, 80, share=0.75), ["lda", "knn"], tmp_path / "out", {"test": str(tmp_path / "test.csv")}, **keys
    )
    [dataset] = results.document["datasets"]
    assert f"makes {dataset['best']['test']['errors']} errors in 50 rows" in " ".join(results.document["answer"])
    assert len(results.panels) == 2
    for panel in results.panels.to_dict("records"):
        own = selectfw.load_results(tmp_path / "out" / "studies" / f"{int(panel['study']):03}").panels.set_index("size")
        assert panel["error"] >= own.loc[panel["size"], "error"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    panels = page.partition('<section id="panels">')[2].partition("</section>")[0]
    assert ("Balanced error" in panels) == (criterion == "balanced_error")


def test_predict_takes_the_panel_that_the_campaign_lists(tmp_path):
    rng, kind = np.random.default_rng(0), np.arange(200) % 2
    shared, noise = 3 * rng.normal(size=200), rng.normal(size=(3, 200))
    table = pd.DataFrame({"u": shared + kind + noise[0] / 10, "g": shared, "w": noise[1] + 2 * kind, "kind": kind})
    vary = {"data.ignore": [["w"], ["g"]]}
    results = study(table, out=tmp_path, panels={"sizes": [1]}, importance={"subsets": 0}, campaign={"vary": vary})
    assert sorted(selectfw.load_model(tmp_path).features) == ["g", "u"]
    assert results.panels["features"].tolist() == selectfw.load_model(tmp_path, size=1).features == ["w"]


def test_under_other_priors_it_picks_panels_and_judges_settings_in_their_mix(tmp_path):
    """One neighbour ignores the priors, and so does better on the table and worse in their mix."""
    rng, kind = np.random.default_rng(0), np.arange(600) < 60
    table = pd.DataFrame({"u": rng.normal(1.4 * kind), "v": rng.normal(size=600), "kind": kind})
    keys = {"priors": "equal", "panels": {"sizes": [1]}, "importance": {"subsets": 0}}
    results = study(table, out=tmp_path, campaign={"vary": {"classifiers": [[{"knn": {"k": 1}}], ["lda"]]}}, **keys)
    assert results.panels["model"].tolist() == ["lda"]
    neighbour, linear = results.document["effects"]
    assert neighbour["mean_error"] < linear["mean_error"] and neighbour["mean_criterion"] > linear["mean_criterion"]
    assert "In the mix of the priors" in " ".join(selectfw.load_results(tmp_path).document["answer"])
    assert "in order of their error in the priors’ mix" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_it_says_when_few_of_its_studies_ranked_a_signal():
    vary = {"data.features": [["length", "mass"], ["mass", "fwhm"], ["fwhm", "density"]]}
    answer = study(rows(0, 200), panels={"sizes": []}, campaign={"vary": vary}).document["answer"]
    assert "that ranked it (as few as 1 of 3): length" in answer[0]


def test_data_sets_of_one_file_are_named_by_what_tells_them_apart():
    table = rows(0, 80).assign(plot=np.arange(80) // 4)
    vary = {"data.group": ["none", "plot"], "seed": [0, 1]}
    results = study(table, data={"ignore": ["plot"]}, importance={"subsets": 0}, campaign={"vary": vary})
    names = [each["dataset"] for each in results.document["datasets"]]
    assert names == ["a DataFrame (data.group=none)", "a DataFrame (data.group=plot)"]
