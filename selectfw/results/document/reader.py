"""From the layout of `results.json` to records."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import cast

from selectfw.data.account import Account, LeftOut, Reason
from selectfw.data.dataset import SetAside
from selectfw.data.images.extraction import Definition
from selectfw.notes import Note, NoteKind
from selectfw.records.basics import Estimate, Interval, ModelId, Setback, Variant
from selectfw.records.campaign import (
    BestPanel,
    CampaignOutcome,
    ConsensusRow,
    ConsensusSignal,
    Effect,
    LeaderRow,
    Standings,
    StudyId,
    StudyModels,
)
from selectfw.records.classes import (
    Bin,
    ClassRow,
    Clusters,
    Detection,
    Place,
    Projections,
    PurityCut,
    Recovery,
    ReliabilityBin,
    RivalResult,
    Span,
    Stretch,
    Suspect,
    Tradeoff,
)
from selectfw.records.data import DataSummary, Grouping, MethodSummary
from selectfw.records.features import BlockRow, FeatureRow, Gain, RankingSummary, Signal
from selectfw.records.models import (
    Best,
    ClassifierResult,
    ComparisonRow,
    Contrast,
    FittedModel,
    FrontPoint,
    LeftOutScore,
    NestedScore,
    PathStep,
    ScoreOnTest,
    TrialResult,
)
from selectfw.records.panels import ClassScore, Panel
from selectfw.records.profiles import Distribution, SignalMap
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.results.document import details, layout


def outcome_of(document: layout.Document) -> StudyOutcome | CampaignOutcome:
    return _study(document) if document["kind"] == "study" else _campaign(document)


def _common(stored: layout.Common) -> Outcome:
    return Outcome(
        name=stored["name"],
        seed=stored["seed"],
        versions=stored["versions"],
        data=_data(stored["data"]),
        method=MethodSummary(**stored["method"]),
        setup=details.read_setup(stored["setup"]) if stored["setup"] else None,
        titles=stored["titles"],
        best=_best(stored["best"]),
        classifiers=[_classifier(model) for model in stored["models"]],
        confusion=stored["confusion"],
        classes=[_class(row) for row in stored["classes"]],
        failures=[_setback(row) for row in stored["failures"]],
        notes=[Note(text, NoteKind(kind)) for text, kind in zip(stored["notes"], stored["note_kinds"], strict=True)],
        answer=stored["answer"],
    )


def _study(stored: layout.Study) -> StudyOutcome:
    return StudyOutcome(
        **vars(_common(stored)),
        not_run=[_setback(row) for row in stored["not_run"]],
        comparison=[_compared(row) for row in stored["comparison"]],
        best_single_feature=stored["best_single_feature"],
        ranking=[_feature(row) for row in stored["ranking"]],
        block_ranking=[_block(row) for row in stored["block_ranking"]],
        signals=[_signal(row) for row in stored["signals"]],
        panels=[_panel(row) for row in stored["panels"]],
        importance=RankingSummary(**stored["importance"]),
        bins=_bins(stored["bins"], len(stored["classes"])),
        rival=_rival(stored["rival"]) if stored["rival"] else None,
        purity=[_purity(row) for row in stored["purity"]],
        reliability=[_reliability(row) for row in stored["reliability"]],
        tradeoffs=[_tradeoff(row) for row in stored["tradeoffs"]],
        suspect_count=stored["suspect_count"],
        suspects=[_suspect(row) for row in stored["suspects"]],
        clusters=Clusters(**stored["clusters"]),
        projections=_projections(stored["projections"]),
        distributions=[Distribution(**row) for row in stored["distributions"]],
        signal_map=SignalMap(**stored["signal_map"]) if stored["signal_map"] else None,
        spectra=details.read_spectra(stored["spectra"]) if stored["spectra"] else None,
    )


def _campaign(stored: layout.Campaign) -> CampaignOutcome:
    studies = {}
    for number, group in groupby(stored["comparison"], key=lambda row: row["study"]):
        rows = list(group)
        settings = {key: cast(Mapping[str, str], rows[0])[key] for key in stored["varied"]}
        studies[number] = StudyModels(StudyId(number, settings), [_compared(row) for row in rows])
    return CampaignOutcome(
        **vars(_common(stored)),
        varied=stored["varied"],
        datasets=[_standings(dataset, stored, studies) for dataset in stored["datasets"]],
        studies=list(studies.values()),
        effects=[Effect(**row) for row in stored["effects"]],
    )


def _account(read: int, used: int, left_out: Sequence[layout.LeftOut]) -> Account:
    return Account(
        read, used, tuple(LeftOut(Reason(row["reason"]), row["count"], tuple(row["rows"])) for row in left_out)
    )


def _grouping(stored: layout.Groups) -> Grouping | None:
    return Grouping(stored["group"], stored["groups"], stored["group_found"]) if stored["groups"] else None


def _data(stored: layout.Data) -> DataSummary:
    return DataSummary(
        source=stored["source"],
        hash=stored["hash"],
        classes=stored["classes"],
        unlabelled=stored["rows_unlabelled"],
        numbered=stored["rows_numbered"],
        account=_account(stored["rows_read"], stored["rows_counted"], stored["rows_left_out"]),
        grouping=_grouping(stored),
        features=stored["features"],
        set_aside=[SetAside(**row) for row in stored["set_aside"]],
        guesses=stored["guesses"],
        definitions={name: Definition(**row) for name, row in stored["definitions"].items()},
        blocks=stored["blocks"],
    )


def _identity(stored: layout.Identity) -> ModelId:
    variant, _, family = stored["variant"].partition(" ")
    return ModelId(stored["classifier"] or "", Variant(variant), family)


def _with_interval(value: float, ends: Sequence[float | None] | None) -> Estimate:
    low, high = ends or (None, None)
    return Estimate(value, None if low is None or high is None else Interval(low, high))


def _estimate(value: float | None, low: float | None, high: float | None) -> Estimate | None:
    return None if value is None else _with_interval(value, (low, high))


def _setback(stored: layout.Setback) -> Setback:
    return Setback(stored["model"], stored["reason"], stored.get("study"))


def _test(stored: layout.Test | None) -> ScoreOnTest | None:
    if stored is None:
        return None
    account = _account(stored["rows_read"], stored["rows"], stored["rows_left_out"])
    error = _with_interval(stored["error"], stored["interval"])
    return ScoreOnTest(account, stored["errors"], error, stored["confusion"])


def _best(stored: layout.Best) -> Best:
    contrast = stored["random_folds"]
    return Best(
        model=_identity(stored),
        single=_identity(stored["single"]),
        members=stored["members"],
        params=stored["params"],
        features=stored["features"],
        error=_with_interval(stored["error"], stored["interval"]),
        nested_error=stored["nested_error"],
        balanced_error=stored["balanced_error"],
        criterion=stored["criterion"],
        majority_class=stored["majority"]["class"],
        majority_error=stored["majority"]["error"],
        beats_majority=stored["beats_majority"],
        test=_test(stored["test"]),
        random_folds=Contrast(_identity(contrast), contrast["error"]) if contrast else None,
    )


def _score(stored: layout.Step | layout.Point) -> LeftOutScore:
    return LeftOutScore(stored["criterion"], stored["brier"], stored["errors"])


def _step(stored: layout.Step) -> PathStep:
    subset = stored.get("subset")
    return PathStep(stored["action"], stored["feature"], subset, stored["size"], _score(stored), stored["chosen"])


def _trial(stored: layout.Trial) -> TrialResult:
    criterion, brier, errors = stored["criterion"], stored["brier"], stored["errors"]
    score = None if criterion is None or brier is None or errors is None else LeftOutScore(criterion, brier, errors)
    return TrialResult(stored["params"], score, stored["size"], stored["pruned"])


def _nested(stored: layout.Fitted) -> NestedScore | None:
    error, balanced, confusion = stored["nested_error"], stored["nested_balanced_error"], stored["nested_confusion"]
    return None if error is None or balanced is None or confusion is None else NestedScore(error, balanced, confusion)


def _fitted(stored: layout.Fitted, identity: ModelId) -> FittedModel:
    return FittedModel(
        id=identity,
        params=stored["params"],
        features=stored["selected"],
        training_errors=stored["training_errors"],
        loo_errors=stored["loo_errors"],
        loo_confusion=stored["loo_confusion"],
        nested=_nested(stored),
        test=_test(stored["test"]),
        subset_from=stored["subset_from"],
        shortlist=stored["shortlist"],
        search_rows=stored["search_rows"],
        inner_folds=stored["inner_folds"],
        path=[_step(step) for step in stored["path"] or ()],
        stopped=stored["stopped"],
        skipped=stored["skipped"],
        dropped=stored["dropped"],
        tuned=stored["tuned"],
        trials=[_trial(trial) for trial in stored["trials"]],
        front=[FrontPoint(point["size"], point["params"], _score(point)) for point in stored["front"]],
        facts=stored["facts"],
    )


def _classifier(stored: layout.Model) -> ClassifierResult:
    label, on_all = stored["classifier"], stored["all_features"]
    selected = _fitted(stored, ModelId(label, Variant.SELECTED)) if stored["path"] else None
    if "reason" in on_all:
        return ClassifierResult(label, stored["plugin"], selected, None, cast(layout.Unfitted, on_all)["reason"])
    return ClassifierResult(label, stored["plugin"], selected, _fitted(on_all, ModelId(label, Variant.ALL)), None)


def _compared(stored: layout.Compared) -> ComparisonRow:
    return ComparisonRow(
        model=_identity(stored),
        features=stored["features"],
        training_error=stored["training_error"],
        loo_error=stored["loo_error"],
        nested_error=_estimate(stored["nested_error"], stored["low"], stored["high"]),
        balanced_error=stored["balanced_error"],
        brier=stored["brier"],
        log_loss=stored["log_loss"],
        criterion=stored["criterion"],
        p_value=stored["p_value"],
        simpler_within_one_se=stored["simpler_within_one_se"],
    )


def _gain(stored: layout.Feature | layout.Block | layout.Signal) -> Gain | None:
    value, error, by_class = stored["importance"], stored["standard_error"], stored["gain_by_class"]
    if value is None or error is None or by_class is None:
        return None
    return Gain(value, error, _with_interval(value, stored["interval"]).interval, bool(stored["above_noise"]), by_class)


def _feature(stored: layout.Feature) -> FeatureRow:
    return FeatureRow(
        rank=stored["rank"],
        name=stored["feature"],
        gain=_gain(stored),
        selection_frequency=stored["selection_frequency"],
        selected=stored["selected"],
        agreement=stored["agreement"],
        error_alone=stored["error_alone"],
        error_when_dropped=stored["error_when_dropped"],
        brier_when_dropped=stored["brier_when_dropped"],
        stand_ins=stored["stand_ins"],
        signal=stored["signal"],
    )


def _signal(stored: layout.Signal) -> Signal:
    return Signal(
        rank=stored["rank"],
        name=stored["name"],
        gain=_gain(stored),
        selection_frequency=stored["selection_frequency"],
        features=stored["features"],
        needed=stored["needed"],
    )


def _panel(stored: layout.Panel) -> Panel:
    return Panel(
        size=stored["size"],
        features=stored["features"],
        classifier=stored["model"],
        error=_with_interval(stored["error"], stored["interval"]),
        criterion=stored["criterion"],
        recommended=stored["recommended"],
        asked=stored["asked"],
        stability=stored["stability"],
        signal_stability=stored["signal_stability"],
        rule=[ClassScore(each["class"], each["intercept"], each["weights"]) for each in stored["rule"]],
        made_from=stored["made_from"],
    )


def _block(stored: layout.Block) -> BlockRow:
    return BlockRow(stored["rank"], stored["block"], _gain(stored), stored["selection_frequency"], stored["features"])


def _recovery(stored: layout.Recovery) -> Recovery:
    return Recovery(
        _estimate(stored["completeness"], stored["completeness_low"], stored["completeness_high"]),
        _estimate(stored["purity"], stored["purity_low"], stored["purity_high"]),
    )


def _class(stored: layout.Class) -> ClassRow:
    return ClassRow(stored["class"], stored["rows"], _recovery(stored))


def _bins(stored: Sequence[layout.Bin], classes: int) -> list[Bin]:
    """A bin has a row for each class."""
    bins = []
    for start in range(0, len(stored), classes):
        first, rows = stored[start], stored[start : start + classes]
        low, high, median = first["from"], first["to"], first["median"]
        span = None if low is None or high is None or median is None else Span(low, high, median)
        bins.append(Bin(first["column"], first["bin"], span, [_class(row) for row in rows]))
    return bins


def _detection(stored: layout.Detection) -> Detection:
    error = _with_interval(stored["error"], (stored["error_low"], stored["error_high"]))
    return Detection(error, _recovery(stored), stored["auc"])


def _rival(stored: layout.Rival) -> RivalResult:
    return RivalResult(
        column=stored["column"],
        label=stored["class"],
        threshold=stored["threshold"],
        rows=stored["rows"],
        rival=_detection(stored["rival"]),
        model=_detection(stored["model"]),
        p_value=stored["p_value"],
    )


def _purity(stored: layout.Purity | layout.Unreached) -> PurityCut:
    where = stored["within"]
    within = Stretch(where["column"], where["low"], where["high"]) if where else None
    if stored["threshold"] is None:
        return PurityCut(stored["class"], stored["target"], within=within)
    checked = _recovery(stored["checked"]) if stored["checked"] else None
    return PurityCut(stored["class"], stored["target"], stored["threshold"], _recovery(stored), checked, within)


def _reliability(stored: layout.Reliability) -> ReliabilityBin:
    right = _with_interval(stored["right"], (stored["low"], stored["high"]))
    return ReliabilityBin(stored["rows"], stored["promised"], right)


def _tradeoff(stored: layout.Tradeoff) -> Tradeoff:
    return Tradeoff(stored["class"], stored["thresholds"], stored["completeness"], stored["purity"])


def _suspect(stored: layout.Suspect) -> Suspect:
    place = None
    if "file" in stored:
        is_column = "column" in stored
        place = Place(stored["file"], stored["column"] if is_column else stored["line"], is_column)
    return Suspect(
        stored["id"], stored["label"], stored["predicted"], stored["probability"], stored["agreement"], place
    )


def _projections(stored: layout.Projections) -> Projections:
    canonical, pair = stored["canonical"], stored["pair"]
    return Projections(
        classes=stored["classes"],
        canonical=canonical["points"],
        canonical_features=canonical["features"],
        canonical_shares=canonical["shares"],
        pair=pair["points"],
        pair_features=pair["features"],
        pair_origin=pair["origin"],
    )


def _consensus(stored: layout.Consensus) -> ConsensusRow:
    return ConsensusRow(
        rank=stored["rank"],
        name=stored["feature"],
        importance=stored["importance"],
        selection_frequency=stored["selection_frequency"],
        share_above_noise=stored["share_above_noise"],
        mean_rank=stored["mean_rank"],
        best_rank=stored["best_rank"],
        worst_rank=stored["worst_rank"],
        studies=stored["studies"],
    )


def _consensus_signal(stored: layout.ConsensusSignal) -> ConsensusSignal:
    return ConsensusSignal(
        rank=stored["rank"],
        name=stored["name"],
        features=stored["features"],
        mean_rank=stored["mean_rank"],
        share_above_noise=stored["share_above_noise"],
        share_needed=stored["share_needed"],
        studies=stored["studies"],
    )


def _standings(dataset: layout.Dataset, campaign: layout.Campaign, studies: Mapping[str, StudyModels]) -> Standings:
    name, leaderboard = dataset["dataset"], []
    for row in campaign["leaderboard"]:
        if row["dataset"] == name:
            models = studies[row["study"]]
            leaderboard.append(LeaderRow(row["rank"], models.study, models.comparison[0], row["p_value"]))
    return Standings(
        name=name,
        classes=dataset["classes"],
        grouping=_grouping(dataset),
        criterion=dataset["criterion"],
        leaderboard=leaderboard,
        best=_best(dataset["best"]),
        chosen_among=dataset["best"].get("chosen_among"),
        recoveries=[_class(row) for row in dataset["recoveries"]],
        ranking=[_consensus(row) for row in campaign["ranking"] if row["dataset"] == name],
        agreement=dataset["agreement"],
        signals=[_consensus_signal(row) for row in campaign["signals"] if row["dataset"] == name],
        panels=[BestPanel(row["study"], _panel(row)) for row in campaign["panels"] if row["dataset"] == name],
    )
