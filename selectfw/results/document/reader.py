"""From the layout of `results.json` to an outcome."""

from collections.abc import Mapping
from itertools import groupby
from typing import cast

from selectfw.notes import Note, NoteKind
from selectfw.records.campaign import (
    CampaignOutcome,
    Effect,
    StudyId,
    StudyModels,
)
from selectfw.records.classes import (
    Clusters,
)
from selectfw.records.data import MethodSummary
from selectfw.records.features import RankingSummary
from selectfw.records.profiles import Distribution, SignalMap
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.results.document import basics, classes, features, layout, models, setup, standings


def outcome_of(document: layout.Document) -> StudyOutcome | CampaignOutcome:
    return _study(document) if document["kind"] == "study" else _campaign(document)


def _common(stored: layout.Common) -> Outcome:
    return Outcome(
        name=stored["name"],
        seed=stored["seed"],
        versions=stored["versions"],
        data=setup.read_data(stored["data"]),
        method=MethodSummary(**stored["method"]),
        setup=setup.read_setup(stored["setup"]) if stored["setup"] else None,
        titles=stored["titles"],
        best=models.read_best(stored["best"]),
        classifiers=[models.read_classifier(model) for model in stored["models"]],
        confusion=stored["confusion"],
        classes=[classes.read_class(row) for row in stored["classes"]],
        failures=[basics.read_setback(row) for row in stored["failures"]],
        notes=[Note(text, NoteKind(kind)) for text, kind in zip(stored["notes"], stored["note_kinds"], strict=True)],
        answer=stored["answer"],
    )


def _study(stored: layout.Study) -> StudyOutcome:
    return StudyOutcome(
        **vars(_common(stored)),
        not_run=[basics.read_setback(row) for row in stored["not_run"]],
        comparison=[models.read_compared(row) for row in stored["comparison"]],
        best_single_feature=stored["best_single_feature"],
        ranking=[features.read_feature(row) for row in stored["ranking"]],
        block_ranking=[features.read_block(row) for row in stored["block_ranking"]],
        signals=[features.read_signal(row) for row in stored["signals"]],
        panels=[features.read_panel(row) for row in stored["panels"]],
        importance=RankingSummary(**stored["importance"]),
        bins=classes.read_bins(stored["bins"], len(stored["classes"])),
        rival=classes.read_rival(stored["rival"]) if stored["rival"] else None,
        purity=[classes.read_purity(row) for row in stored["purity"]],
        reliability=[classes.read_reliability(row) for row in stored["reliability"]],
        tradeoffs=[classes.read_tradeoff(row) for row in stored["tradeoffs"]],
        suspect_count=stored["suspect_count"],
        suspects=[classes.read_suspect(row) for row in stored["suspects"]],
        clusters=Clusters(**stored["clusters"]),
        projections=classes.read_projections(stored["projections"]),
        distributions=[Distribution(**row) for row in stored["distributions"]],
        signal_map=SignalMap(**stored["signal_map"]) if stored["signal_map"] else None,
        spectra=features.read_spectra(stored["spectra"]) if stored["spectra"] else None,
    )


def _campaign(stored: layout.Campaign) -> CampaignOutcome:
    studies = {}
    for number, group in groupby(stored["comparison"], key=lambda row: row["study"]):
        rows = list(group)
        settings = {key: cast(Mapping[str, str], rows[0])[key] for key in stored["varied"]}
        studies[number] = StudyModels(StudyId(number, settings), [models.read_compared(row) for row in rows])
    return CampaignOutcome(
        **vars(_common(stored)),
        varied=stored["varied"],
        datasets=[standings.read_standings(dataset, stored, studies) for dataset in stored["datasets"]],
        studies=list(studies.values()),
        effects=[Effect(**row) for row in stored["effects"]],
    )
