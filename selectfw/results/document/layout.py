"""The layout of `results.json`, in types of its own. docs/results.md describes it.

Renaming a key here takes a new `FORMAT`, and a step in `migrations.py`.
"""

from typing import Literal, NotRequired, TypeAlias

from pydantic import ConfigDict, JsonValue, with_config
from typing_extensions import TypedDict

FORMAT = 2

Counts: TypeAlias = list[list[int]]
Values: TypeAlias = dict[str, JsonValue]
Criterion: TypeAlias = Literal["error", "balanced_error", "brier", "cost"]
_WITH_SETTINGS = ConfigDict(extra="allow")
"""Such a row also has a key for each varied setting."""


class LeftOut(TypedDict):
    reason: str
    count: int
    rows: list[str]


class SetAside(TypedDict):
    column: str
    reason: str


class Definition(TypedDict):
    family: str
    unit: str
    text: str


class Groups(TypedDict):
    group: str | None
    group_found: bool
    groups: int | None


class Data(Groups):
    source: str
    hash: str
    rows: int
    rows_counted: int
    rows_unlabelled: int
    rows_numbered: bool
    rows_read: int
    rows_left_out: list[LeftOut]
    classes: dict[str, int]
    features: list[str]
    set_aside: list[SetAside]
    guesses: list[str]
    definitions: dict[str, Definition]
    blocks: dict[str, list[str]]


class Method(TypedDict):
    search: str
    search_params: Values
    search_title: str | None
    kept: list[str]
    fixed: bool
    criterion: Criterion
    ties: Literal["one_se", "exact"]
    least_loss: bool
    calibrated: bool
    average: bool
    priors: str | dict[str, float]
    transforms: list[str]
    extractors: list[str]
    blocks: bool
    panel_search: str | None
    trials: int
    joint: bool
    folds: int
    repeats: int


class ClassifierSetup(TypedDict):
    label: str
    fixed: Values
    conditions: dict[str, Values]
    priors: str | dict[str, float] | None
    scaled: bool


class PluginUse(TypedDict):
    name: str
    params: Values


class Filled(TypedDict):
    by_median: int
    by_regression: NotRequired[int]
    matched: NotRequired[int]
    wild: NotRequired[int]
    by_drawing: int
    after_transforms: int


class Setup(TypedDict):
    classifiers: list[ClassifierSetup]
    lenders: list[str]
    extractors: list[PluginUse]
    transforms: list[PluginUse]
    filled: Filled
    classes_in_one_group: list[str]
    max_features: int | None
    choose: Literal["best", "one_se", "last"]
    costs: list[list[float]] | None


class Test(TypedDict):
    rows: int
    rows_read: int
    rows_left_out: list[LeftOut]
    errors: int
    error: float
    interval: list[float] | None
    confusion: Counts


class Step(TypedDict):
    action: str
    feature: str | None
    errors: int
    criterion: float
    brier: float
    size: int
    chosen: bool
    subset: NotRequired[list[str]]


class Trial(TypedDict):
    params: Values
    size: int | None
    pruned: bool
    criterion: float | None
    brier: float | None
    errors: int | None


class Point(TypedDict):
    size: int
    params: Values
    criterion: float
    brier: float
    errors: int


class Fitted(TypedDict):
    params: Values
    selected: list[str]
    training_errors: int
    loo_errors: int
    loo_confusion: Counts
    nested_error: float | None
    nested_balanced_error: float | None
    nested_confusion: Counts | None
    test_errors: int | None
    test: Test | None
    subset_from: str | None
    shortlist: int | None
    search_rows: int | None
    inner_folds: int | None
    path: list[Step] | None
    stopped: str | None
    skipped: dict[str, str]
    dropped: list[str]
    tuned: list[str]
    trials: list[Trial]
    front: list[Point]
    facts: Values


class Unfitted(TypedDict):
    nested_error: None
    reason: str


class Model(Fitted):
    """On its selected subset or, if it has no `path`, on all features."""

    classifier: str
    plugin: str
    all_features: Fitted | Unfitted


class Identity(TypedDict):
    model: str
    classifier: str | None
    variant: str


class Contrast(Identity):
    error: float


Majority = TypedDict("Majority", {"class": str, "error": float})


class Best(Identity):
    single: Identity
    members: dict[str, float]
    params: Values
    features: list[str]
    error: float
    interval: list[float] | None
    nested_error: float | None
    balanced_error: float
    criterion: float
    majority: Majority
    beats_majority: bool | None
    test: Test | None
    random_folds: Contrast | None
    study: NotRequired[str]
    settings: NotRequired[dict[str, str]]
    chosen_among: NotRequired[int]


class Setback(TypedDict):
    study: NotRequired[str]
    model: str
    reason: str


class Nested(TypedDict):
    nested_error: float | None
    low: float | None
    high: float | None


class Compared(Identity, Nested):
    features: int
    training_error: float
    loo_error: float
    balanced_error: float
    brier: float
    log_loss: float | None
    criterion: float
    p_value: float | None
    simpler_within_one_se: bool


class Gain(TypedDict):
    importance: float | None
    standard_error: float | None
    above_noise: bool | None
    gain_by_class: dict[str, float] | None


class Feature(Gain):
    rank: int
    feature: str
    selection_frequency: float | None
    selected: bool
    agreement: float | None
    error_alone: float | None
    error_when_dropped: float | None
    brier_when_dropped: float | None
    stand_ins: list[str]
    interval: list[float] | None
    signal: str | None


class Signal(Gain):
    rank: int
    name: str
    features: list[str]
    interval: list[float] | None
    needed: bool | None
    selection_frequency: float | None


class Block(Gain):
    rank: int
    block: str
    features: int
    selection_frequency: float | None
    interval: list[float] | None


class Importance(TypedDict):
    classifier: str
    params: Values
    threshold: float | None
    block_threshold: float | None
    signal_threshold: float | None
    subsets: int
    max_size: int | None
    rows: int | None
    stability: float | None
    signal_stability: float | None


class Recovery(TypedDict):
    completeness: float | None
    completeness_low: float | None
    completeness_high: float | None
    purity: float | None
    purity_low: float | None
    purity_high: float | None


OfClass = TypedDict("OfClass", {"class": str})
Ends = TypedDict("Ends", {"from": float | None, "to": float | None})


class ClassScore(OfClass):
    intercept: float
    weights: dict[str, float]


class Panel(TypedDict):
    size: int
    features: list[str]
    model: str
    error: float
    interval: list[float] | None
    recommended: bool
    asked: bool
    criterion: float
    stability: float | None
    signal_stability: float | None
    made_from: int | None
    columns: NotRequired[list[str]]
    rule: list[ClassScore]


class Class(OfClass, Recovery):
    rows: int


class Bin(Class, Ends):
    column: str
    bin: str
    median: float | None


class Detection(Recovery):
    error: float
    error_low: float | None
    error_high: float | None
    auc: float | None


class Rival(OfClass):
    column: str
    threshold: float
    rows: int
    rival: Detection
    model: Detection
    p_value: float


class Stretch(TypedDict):
    column: str
    low: float | None
    high: float | None


class Unreached(OfClass):
    target: float
    threshold: None
    checked: None
    within: Stretch | None


class Purity(OfClass, Recovery):
    target: float
    threshold: float
    checked: Recovery | None
    within: Stretch | None


class Reliability(TypedDict):
    rows: int
    promised: float
    right: float
    low: float | None
    high: float | None


class Tradeoff(OfClass):
    thresholds: list[float]
    completeness: list[float]
    purity: list[float]


class Suspect(TypedDict):
    id: str
    label: str
    predicted: str
    probability: float
    agreement: float
    file: NotRequired[str]
    line: NotRequired[int]
    column: NotRequired[int]


class Clusters(TypedDict):
    rows: int
    adjusted_rand: float
    agreement: float
    table: Counts


class Canonical(TypedDict):
    features: int
    shares: list[float]
    points: list[list[float]]


class Pair(TypedDict):
    features: list[str]
    origin: Literal["panel", "search", "ranking"] | None
    points: list[list[float]]


class Projections(TypedDict):
    classes: list[int]
    canonical: Canonical
    pair: Pair


class Distribution(TypedDict):
    feature: str
    low: float
    high: float
    counts: Counts
    medians: list[float | None]


class SignalMap(TypedDict):
    features: list[str]
    likeness: list[list[float]]


class Spectra(TypedDict):
    quantity: str
    unit: str
    places: list[float]
    means: list[list[float]]
    deviations: list[list[float]]


class Common(TypedDict):
    format: int
    answer: list[str]
    name: str
    seed: int
    versions: dict[str, str]
    data: Data
    method: Method
    setup: Setup | None
    titles: dict[str, str]
    best: Best
    models: list[Model]
    failures: list[Setback]
    confusion: Counts
    classes: list[Class]
    notes: list[str]
    note_kinds: list[str]


class Study(Common):
    kind: Literal["study"]
    not_run: list[Setback]
    comparison: list[Compared]
    best_single_feature: str | None
    ranking: list[Feature]
    block_ranking: list[Block]
    signals: list[Signal]
    importance: Importance
    panels: list[Panel]
    bins: list[Bin]
    rival: Rival | None
    purity: list[Purity | Unreached]
    reliability: list[Reliability]
    tradeoffs: list[Tradeoff]
    suspect_count: int
    suspects: list[Suspect]
    clusters: Clusters
    projections: Projections
    distributions: list[Distribution]
    signal_map: SignalMap | None
    spectra: Spectra | None


class Dataset(Groups):
    dataset: str
    rows: int
    classes: dict[str, int]
    studies: int
    criterion: Criterion | None
    in_other_mix: NotRequired[bool]
    best: Best
    recoveries: list[Class]
    agreement: float | None


@with_config(_WITH_SETTINGS)
class Leader(Nested):
    dataset: str
    rank: int
    study: str
    model: str
    features: int
    loo_error: float
    balanced_error: float
    brier: float
    p_value: float | None


@with_config(_WITH_SETTINGS)
class ComparedInStudy(Compared):
    study: str


class Consensus(TypedDict):
    dataset: str
    rank: int
    feature: str
    importance: float | None
    above_noise: bool | None
    selection_frequency: float | None
    share_above_noise: float | None
    mean_rank: float
    best_rank: int
    worst_rank: int
    studies: int


class ConsensusSignal(TypedDict):
    dataset: str
    rank: int
    name: str
    features: list[str]
    mean_rank: float
    share_above_noise: float | None
    share_needed: float | None
    studies: int


class BestPanel(Panel):
    dataset: str
    study: str


class Effect(TypedDict):
    setting: str
    value: str
    studies: int
    mean_error: float
    effect: float
    best_error: float
    mean_features: float
    mean_criterion: NotRequired[float | None]


class Campaign(Common):
    kind: Literal["campaign"]
    varied: list[str]
    datasets: list[Dataset]
    leaderboard: list[Leader]
    ranking: list[Consensus]
    signals: list[ConsensusSignal]
    panels: list[BestPanel]
    effects: list[Effect]
    comparison: list[ComparedInStudy]


Document: TypeAlias = Study | Campaign
