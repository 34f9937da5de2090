"""Options that each work alone must not undo one another."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from studies import study

BANDS = ["blue", "green", "red", "nir"]


def plants(seed, count=160):
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    table = pd.DataFrame(rng.normal(10, 0.3, (count, 4)) + np.outer(y, [1, 0, 0, -0.5]), columns=BANDS)
    return table.assign(soil=rng.choice(["clay", "loam", "sand"], count), kind=np.where(y, "weed", "crop"))


@pytest.mark.parametrize("transforms", [["snv"], ["log", "snv"], [{"differences": {"columns": BANDS}}]])
def test_transforms_leave_categories_and_flags_alone(transforms, tmp_path):
    table, new = plants(0), plants(1)
    table.loc[::20, "nir"] = new.loc[::15, "nir"] = np.nan
    data = {"categorical": ["soil"], "missing_as_feature": ["nir"]}
    results = study(table, out=tmp_path / "with", data=data, transforms=transforms)
    study(table, out=tmp_path / "without", transforms=transforms)
    dummies = results.document["data"]["blocks"]["soil"]
    model, plain = (selectfw.load_model(tmp_path / name, "lda:all") for name in ("with", "without"))
    assert len(dummies) == 2 and set(model.features) >= {*dummies, "nir_is_missing"}

    ours, theirs = model._judge.preparation, plain._judge.preparation
    coded = {name: new["soil"] == name.removeprefix("soil=") for name in dummies}
    whole = new.assign(**coded, nir_is_missing=new["nir"].isna()).dropna()
    prepared = pd.DataFrame(ours.apply(whole[ours.inputs].to_numpy(float)), whole.index, ours.outputs)
    np.testing.assert_allclose(prepared[theirs.outputs], theirs.apply(whole[BANDS].to_numpy()), atol=1e-9)
    np.testing.assert_array_equal(prepared[dummies], whole[dummies])
    assert ours.needs(dummies) == dummies
    assert (model.predict(new)["predicted"] != new["kind"]).mean() < 0.2


def test_intervals_leave_a_category_whole():
    results = study(plants(0), data={"categorical": ["soil"]}, selection={"intervals": 4})
    assert sorted(map(len, results.document["data"]["blocks"].values())) == [1, 1, 1, 1, 2]


def test_a_pattern_of_flags_brings_back_no_column_that_is_left_out():
    table = plants(0).assign(assay=lambda rows: rows["red"].where(rows["kind"] == "weed"))
    table.loc[::20, "nir"] = np.nan

    def flags(patterns):
        features = study(table, data={"ignore": ["assay"], "missing_as_feature": patterns}).ranking["feature"]
        return [name for name in features if name not in BANDS]

    assert flags(["*"]) == ["nir_is_missing"]
    assert flags(["assay"]) == ["assay_is_missing"]
    with pytest.raises(selectfw.InputError, match="is the label"):
        flags(["kind"])


def test_the_ranking_is_for_the_mix_of_the_priors():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [800, 100, 100])
    shifts = {"of_the_common": [0, 1.5, 1.5], "of_the_rare": [0, 1.5, -1.5]}
    table = pd.DataFrame({name: rng.normal(size=1000) + np.take(shift, y) for name, shift in shifts.items()})
    table = table.assign(kind=y)
    equal, balanced = (
        each.ranking.set_index("feature")["importance"] for each in (study(table, priors="equal"), study(table[700:]))
    )
    assert equal.idxmax() == "of_the_rare"
    assert equal.to_dict() == pytest.approx(balanced.to_dict(), abs=0.04)


def test_a_rival_that_wins_by_ignoring_the_costs_is_said_to():
    rng, y = np.random.default_rng(0), np.arange(400) % 10 == 0
    table = pd.DataFrame({"size": rng.normal(size=400) + y, "score": rng.uniform(0, 0.51, 400), "kind": y})
    report = {"rival": {"column": "score", "class": "True"}}
    plain, balanced = (study(table, report=report, selection={"criterion": c}) for c in ("error", "balanced_error"))
    assert "priors or costs" in " ".join(balanced.notes) and "priors or costs" not in " ".join(plain.notes)


def test_a_campaign_does_not_take_a_block_for_a_feature():
    results = study(plants(0), campaign={"vary": {"selection.intervals": [1, 4]}}, panels={"sizes": [1, 2]})
    assert len({len(each["features"]) / each["size"] for each in results.document["panels"]}) == 1


@pytest.mark.parametrize(("column", "classes"), [("K", ["K", "M"]), ("b", ["B", "A"]), ("1", ["1", "2"])])
def test_a_column_may_be_named_like_a_class(column, classes, tmp_path):
    table = plants(0).assign(kind=classes * 80)[["blue", "green", "kind"]].rename(columns={"blue": column})
    study(table, out=tmp_path, panels={"sizes": [1]})
    table.to_csv(tmp_path / "new.csv", index=False)
    model = selectfw.load_model(tmp_path, size=1)
    assert model.columns == [column]
    assert model.predict(tmp_path / "new.csv")["predicted"].tolist() == model.predict(table)["predicted"].tolist()


def test_a_header_of_just_the_needed_columns_may_be_half_numbers(tmp_path):
    table = plants(0)[["blue", "nir", "kind"]].rename(columns={"blue": "450"})
    study(table, out=tmp_path)
    table[["450", "nir"]].to_csv(tmp_path / "new.csv", index=False)
    assert len(selectfw.load_model(tmp_path, "lda:all").predict(tmp_path / "new.csv")) == len(table)
