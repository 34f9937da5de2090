"""The methods paragraph, worded so that a paper can adapt it."""

from collections.abc import Iterator

from selectfw.report.reading import Document, criterion_name
from selectfw.report.words import counted, settings, spoken

_SEARCHES = {
    "forward": "forward selection",
    "backward": "backward elimination",
    "stepwise": "floating stepwise selection",
    "exhaustive": "exhaustive search",
}
"""For results that do not have their search's title."""


def _search(method: Document) -> str:
    title = method.get("search_title") or _SEARCHES.get(method["search"], f"the search '{method['search']}'")
    return f"{title} ({settings(params)})" if (params := method.get("search_params")) else title


def _data(document: Document) -> Iterator[str]:
    data, method = document["data"], document["method"]
    groups = f" from {counted(data['groups'], 'group')}" if data["groups"] else ""
    yield (
        f"We analysed {counted(data['rows'], 'labelled row')}{groups} in {len(data['classes'])} classes, with"
        f" {counted(len(data['features']), 'candidate feature')} ({data['source']}; data hash {data['hash']})."
    )
    if data["rows_counted"] < data["rows"]:
        yield f"Repeated rows counted once, which left {data['rows_counted']:,}."
    if method["extractors"]:
        yield f"Features were measured from the images by the extractor {spoken(method['extractors'])}."
    if method["transforms"]:
        yield f"The data were transformed by {', then '.join(method['transforms'])}."


def _procedure(document: Document) -> Iterator[str]:
    method, models = document["method"], document["models"]
    names, priors = spoken(model["classifier"] for model in models), method["priors"]
    verb = "compared the classifiers" if len(models) > 1 else "used the classifier"
    yield f"We {verb} {names}, with {priors if isinstance(priors, str) else 'specified'} class priors."
    target = f"the leave-one-{'group-' * bool(document['data']['groups'])}out {criterion_name(document)}"
    if method["search"] == "none":
        yield "All features were used, without selection."
    else:
        subject, search = "Each" if len(models) > 1 else "It", _search(method)
        yield f"{subject} ran on all features and on a subset chosen by {search} to minimise {target}."
    if borrowers := [model for model in models if model["subset_from"]]:
        names = spoken(model["classifier"] for model in borrowers)
        yield f"For {names}, the subset was that of {borrowers[0]['subset_from']}."
    if tuned := [model["classifier"] for model in models if model["tuned"] and model["trials"]]:
        joint = ", with a feature search in every trial" * (method["joint"] and method["search"] != "none")
        yield f"The parameters of {spoken(tuned)} were tuned to minimise {target}{joint}."
    if rough := {model["classifier"]: model["inner_folds"] for model in models if model["inner_folds"]}:
        yield f"For {spoken(rough)}, {max(rough.values())} inner folds took the place of leave-one-out."


def _validation(document: Document) -> Iterator[str]:
    method, best = document["method"], document["best"]
    if not method["folds"]:
        yield "No outer cross-validation was run, so the leave-one-out errors are optimistic."
    else:
        repeats = f", repeated {method['repeats']} times" * (method["repeats"] > 1)
        whole = " Folds, intervals and tests respected the groups." * bool(document["data"]["groups"])
        yield (
            f"Errors were estimated by nested {method['folds']}-fold cross-validation{repeats}: the whole procedure"
            f" was run anew on each training set, and all models shared their folds.{whole} Each model has a 95% Wilson"
            " interval, and was compared with the best by a paired sign-flip test with Holm's correction (Holm 1979)."
            " The error of the best model was corrected for its having been chosen, by bootstrapping the pooled"
            " out-of-fold predictions (Tsamardinos, Greasidou and Borboudakis 2018)."
        )
    if best["test"]:
        yield f"The final models were scored once on {counted(best['test']['rows'], 'separate test row')}."


def _ranking(document: Document) -> Iterator[str]:
    if (about := document["importance"])["subsets"]:
        yield (
            f"Features were ranked by how much, on average, they lowered the leave-one-out Brier score of"
            f" {about['classifier']} when added to subsets of fewer than {about['max_size']} others"
            f" ({counted(about['subsets'], 'subset')}). The noise threshold is the largest such gain among copies of"
            " the features with shuffled rows."
        )


def _campaign(document: Document) -> Iterator[str]:
    count = sum(dataset["studies"] for dataset in document["datasets"])
    yield f"We ran {count:,} {'studies' if count > 1 else 'study'}, varying {spoken(document['varied'])}."
    yield "The consensus ranking orders the features by their mean relative rank in the studies of a data set."
    if among := document["best"].get("chosen_among"):
        yield f"The winner's error allows for the choice among {counted(among, 'distinct model')} of these studies."
    yield f"The best study of {document['datasets'][0]['dataset']} ran as follows."


def methods(document: Document) -> str:
    parts = [_data, _procedure, _validation]
    parts = [_campaign, *parts] if document["kind"] == "campaign" else [*parts, _ranking]
    versions = [f"{name} {version}" for name, version in document["versions"].items()]
    last = f"The analysis used {spoken(versions)}, with random seed {document['seed']}."
    return " ".join([*(sentence for part in parts for sentence in part(document)), last])
