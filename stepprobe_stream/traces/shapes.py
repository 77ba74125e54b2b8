"""Step labels from the field's public record shapes, each known by its keys."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, MissingFieldError, shown

KEYS = ("steps", "label", "mistake_index", "completions", "labels", "question")


class Known(NamedTuple):
    """A step's label that its shape has settled, whatever the user's own labels mean."""

    label: bool | None


RIGHT, WRONG = Known(True), Known(False)


def steps_of(record: Mapping[str, Any], is_graded: bool, labels: Any) -> Any:
    """The steps, or a label for each, of a record in any of the known shapes."""
    steps, label = record.get("steps"), record.get("label")
    if isinstance(label, dict) and "steps" in label:
        return list(map(Known, _prm800k(record)))
    if steps is not None and not (isinstance(steps, list) and all(map(_is_text, steps[:1]))):
        return steps
    texts = record.get("completions") if steps is None else steps
    if texts is not None and record.get("labels") is not None:
        return _stepwise(texts, record["labels"], labels)
    if steps is not None and not math.isnan(first := values.cell_number(label, "label")):
        return _up_to_first_error(len(steps), first, "label")
    if isinstance(texts, list) and "mistake_index" in record:
        first = values.cell_number(record["mistake_index"], "mistake_index")
        return _up_to_first_error(len(texts), first, "mistake_index")
    if steps and labels is not None and labels.meaning(steps[0]) != math.inf:
        return steps  # the user's own labels, not texts
    if steps is None and not is_graded:
        raise MissingFieldError("steps")
    if steps and not is_graded:
        raise BadValueError("the steps are texts, with no label, labels or mistake_index")
    return [None] * len(steps or ())


def _is_text(step: Any) -> bool:
    return isinstance(step, str)


def _stepwise(texts: Any, labels: Any, meanings: Any) -> list[Any]:
    """TRL: a label beside each completion."""
    if not isinstance(texts, list):
        raise BadValueError(f"completions must be a list, not {shown(texts)}")
    if not isinstance(labels, list) or len(labels) != len(texts):
        raise BadValueError(f"labels must list one label for each of the {len(texts)} steps")
    return [Known(values.cell_label(label, "labels", meanings)) for label in labels]


def _up_to_first_error(length: int, first: float, field: str) -> list[Any]:
    """ProcessBench and BIG-Bench Mistake: the first wrong step, or -1 or null for none."""
    if first == -1 or math.isnan(first):
        return [RIGHT] * length
    if not (0 <= first < length and first % 1 == 0):
        raise BadValueError(
            f"{field} is {first:g}, which is not one of the {length} steps (counted from 0)"
        )
    return [RIGHT] * int(first) + [WRONG] + [None] * (length - int(first) - 1)


def _prm800k(record: Mapping[str, Any]) -> list[Any]:
    try:
        rated = record["label"]["steps"]
        texts = (record.get("question") or {}).get("pre_generated_steps")
        if texts:
            ratings = [
                _rating_of_text(step, text) for step, text in zip(rated, texts, strict=False)
            ]
            ratings += [None] * (len(texts) - len(ratings))
        else:
            ratings = [_chosen_rating(step) for step in rated if _holds_a_step(step)]
        labels = [{-1: False, 0: True, 1: True, None: None}[rating] for rating in ratings]
    except (LookupError, TypeError, AttributeError) as error:
        raise BadValueError(f"label is not in PRM800K's shape ({shown(error)})") from None
    is_unfinished = record["label"].get("finish_reason") in ("give_up", "bad_problem")
    known = labels.index(False) + 1 if False in labels else 0 if is_unfinished else len(labels)
    return labels[:known] + [None] * (len(labels) - known)


def _holds_a_step(step: dict[str, Any]) -> bool:
    """A labeller who gave up leaves an empty entry at the end."""
    return bool(step["completions"] or step.get("human_completion"))


def _rating_of_text(step: dict[str, Any], text: str) -> Any:
    return next(
        (each["rating"] for each in step["completions"] or [] if each["text"] == text), None
    )


def _chosen_rating(step: dict[str, Any]) -> Any:
    if step.get("chosen_completion") is not None:
        return step["completions"][step["chosen_completion"]]["rating"]
    return -1 if {each["rating"] for each in step["completions"] or []} == {-1} else None
