"""The content of a campaign's `results.json`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from selectfw.campaign.entrant import Entrant, title
from selectfw.campaign.standings import consensus, effects, leaderboard
from selectfw.errors import listing
from selectfw.report.words import counted, model_title, percent, spoken
from selectfw.study.remarks import TOO_FEW_GROUPS, about_found_groups
from selectfw.study.summary import about_data

_VERDICTS = {True: "", False: " That may be no better than the majority class.", None: f" {TOO_FEW_GROUPS}"}
_FROM_THE_WINNER = ("format", "name", "seed", "versions", "data", "method", "models", "confusion", "classes")


def across(entrants: Sequence[Entrant]) -> dict[str, Any]:
    """The leaderboard, the consensus ranking and the winner of each data set, and the effects of the settings."""
    cohorts: dict[str, list[Entrant]] = {}
    for each in entrants:
        cohorts.setdefault(each.plan.rows.identity, []).append(each)
    found: dict[str, Any] = {"datasets": [], "leaderboard": [], "ranking": [], "effects": effects(entrants)}
    for members in cohorts.values():
        data = about_data(members[0].plan)
        name = data["source"]
        if any(each["dataset"] == name for each in found["datasets"]):
            name += f" ({len(found['datasets']) + 1})"
        (table, best), (ranking, agreement) = leaderboard(members, name), consensus(members, name)
        about = {"dataset": name, "rows": data["rows"], "classes": data["classes"], "studies": len(members)}
        about |= {key: data[key] for key in ("group", "group_found", "groups")}
        found["datasets"].append(about | {"best": best, "agreement": agreement})
        found["leaderboard"] += table
        found["ranking"] += ranking
    return found


def _answer(found: Mapping[str, Any]) -> Iterator[str]:
    for dataset in found["datasets"]:
        best, name = dataset["best"], dataset["dataset"]
        studies = f"{dataset['studies']:,} {'studies' if dataset['studies'] > 1 else 'study'}"
        model = f"{model_title(best['model'])} ({counted(len(best['features']), 'feature')})"
        own = [row for row in found["leaderboard"] if row["dataset"] == name]
        choices = {key: value for key, value in best["settings"].items() if any(row[key] != value for row in own)}
        yield f"On {name}, the best of {studies} is {model}{f', with {title(choices)}' if choices else ''}."
        if best["interval"]:
            error, low, high = map(percent, (best["error"], *best["interval"]))
            chance = _VERDICTS[best["beats_majority"]]
            yield f"Allowing for that choice, expect {error} error (95% interval {low} to {high}).{chance}"
        else:
            yield f"Its leave-one-out error is {percent(best['error'])}, which flatters it: validation is off."
        yield from about_found_groups(dataset, best)
        rows = [row for row in found["ranking"] if row["dataset"] == name]
        agreement = "" if dataset["agreement"] is None else f" (mean rank correlation {dataset['agreement']:.2f})"
        if above := [row["feature"] for row in rows if row["above_noise"]]:
            yield f"Across the studies the leading features are {spoken(above[:3])}{agreement}."
        elif rows[0]["importance"] is not None:
            yield "No feature rises above the noise threshold in most of the studies."


def _notes(entrants: Sequence[Entrant]) -> list[str]:
    sayers: dict[str, list[str]] = {}
    for each in entrants:
        # Each study's verdict on selection has its own figures, and stays in its own results.
        for note in (note for note in each.document["notes"] if not note.startswith("Selection ")):
            sayers.setdefault(note, []).append(each.number)
    return [
        note if len(numbers) == len(entrants) else f"Study {listing(numbers)}: {note}"
        for note, numbers in sayers.items()
    ]


def campaign_document(
    entrants: Sequence[Entrant],
    found: dict[str, Any],
    winner: Mapping[str, Any],
    notes: list[str],
    failures: list[dict[str, str]],
) -> dict[str, Any]:
    """`found` is from `across`, and `winner` is the document of the best study of the first data set."""
    return (
        {key: winner[key] for key in _FROM_THE_WINNER}
        | {"kind": "campaign", "answer": list(_answer(found)), "varied": list(entrants[0].varied)}
        | {"best": found["datasets"][0]["best"]}
        | found
        | {
            "comparison": [
                {"study": each.number} | each.varied | row for each in entrants for row in each.document["comparison"]
            ],
            "notes": _notes(entrants) + notes,
            "failures": failures
            + [{"study": each.number} | failure for each in entrants for failure in each.document["failures"]],
        }
    )
