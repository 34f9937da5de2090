"""From an outcome to the layout of `results.json`. The order of a row's keys is that of its CSV file's columns."""

from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.results.document import basics, classes, features, layout, models, setup, standings


def document_of(outcome: StudyOutcome | CampaignOutcome) -> layout.Document:
    return _study(outcome) if isinstance(outcome, StudyOutcome) else _campaign(outcome)


def _common(outcome: Outcome) -> layout.Common:
    return {
        "format": layout.FORMAT,
        "answer": list(outcome.answer),
        "name": outcome.name,
        "seed": outcome.seed,
        "versions": dict(outcome.versions),
        "data": setup.write_data(outcome.data),
        "method": setup.write_method(outcome.method),
        "setup": setup.write_setup(outcome.setup) if outcome.setup else None,
        "titles": dict(outcome.titles),
        "best": models.write_best(outcome.best),
        "notes": [note.text for note in outcome.notes],
        "note_kinds": [note.kind.value for note in outcome.notes],
        "failures": [basics.write_setback(failure) for failure in outcome.failures],
        "models": [models.write_classifier(classifier) for classifier in outcome.classifiers],
        "confusion": outcome.confusion,
        "classes": [classes.write_class(row) for row in outcome.classes],
    }


def _study(study: StudyOutcome) -> layout.Study:
    clusters = study.clusters
    return {
        "kind": "study",
        **_common(study),
        "not_run": [basics.write_setback(refusal) for refusal in study.not_run],
        "comparison": [models.write_compared(row) for row in study.comparison],
        "best_single_feature": study.best_single_feature,
        "ranking": [features.write_feature(row) for row in study.ranking],
        "block_ranking": [features.write_block(row) for row in study.block_ranking],
        "signals": [features.write_signal(row) for row in study.signals],
        "panels": [features.write_panel(panel) for panel in study.panels],
        "importance": features.write_importance(study.importance),
        "bins": [classes.write_bin(each, row) for each in study.bins for row in each.classes],
        "rival": classes.write_rival(study.rival) if study.rival else None,
        "purity": [classes.write_purity(cut) for cut in study.purity],
        "reliability": [classes.write_reliability(each) for each in study.reliability],
        "tradeoffs": [classes.write_tradeoff(curve) for curve in study.tradeoffs],
        "suspect_count": study.suspect_count,
        "suspects": [classes.write_suspect(suspect) for suspect in study.suspects],
        "clusters": {
            "rows": clusters.rows,
            "adjusted_rand": clusters.adjusted_rand,
            "agreement": clusters.agreement,
            "table": clusters.table,
        },
        "projections": classes.write_projections(study.projections),
        "distributions": [features.write_distribution(each) for each in study.distributions],
        "signal_map": features.write_signal_map(study.signal_map) if study.signal_map else None,
        "spectra": features.write_spectra(study.spectra) if study.spectra else None,
    }


def _campaign(campaign: CampaignOutcome) -> layout.Campaign:
    datasets = campaign.datasets
    return {
        "kind": "campaign",
        **_common(campaign),
        "best": standings.write_winner(datasets[0]),
        "varied": list(campaign.varied),
        "datasets": [standings.write_dataset(dataset) for dataset in datasets],
        "leaderboard": [standings.write_leader(dataset, row) for dataset in datasets for row in dataset.leaderboard],
        "ranking": [standings.write_consensus(dataset, row) for dataset in datasets for row in dataset.ranking],
        "signals": [standings.write_consensus_signal(dataset, row) for dataset in datasets for row in dataset.signals],
        "panels": [standings.write_best_panel(dataset, row) for dataset in datasets for row in dataset.panels],
        "effects": [standings.write_effect(effect) for effect in campaign.effects],
        "comparison": [row for study in campaign.studies for row in standings.write_compared_in(study)],
    }
