"""`--fail-on`: the alarms of a group that are up, each with its message."""

from typing import Any

from stepprobe_stream.cli.publisher import Publisher
from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.figures import reader_of
from stepprobe_stream.groups import members_of, template_of
from stepprobe_stream.kinds import imported


def check_alarms_apply(publisher: Publisher) -> None:
    template, fail_on = template_of(publisher.accumulator), publisher.options.fail_on or ()
    has = {
        "regression": template.kind == "runs" or publisher.baselines is not None,
        "miscalibration": hasattr(type(template), "hint"),
    }
    has["drift"] = getattr(template, "has_drift_alarm", False)
    for name in fail_on:
        if not has[name]:
            raise UsageError(
                f"--fail-on {name}: {template.describe()} has no such alarm"
                + " without --baseline" * (template.kind == "traces" and name == "regression")
            )
    if publisher.options.reset_alarms:
        if not has["miscalibration"]:
            raise UsageError(f"--reset-alarms: {template.describe()} has no alarms")
        publisher.accumulator.reset_alarms()


def alarms_of(member: Any, publisher: Publisher) -> dict[tuple[Any, str], str]:
    """A baseline's new trace may be what shows another group to be worse."""
    fail_on, asked, up = publisher.options.fail_on, publisher.asked(), {}
    member.refresh()
    if "drift" in fail_on and member.drift_at is not None:
        up[member, "drift"] = f"the alarm fired at forecast {member.drift_at:,}"
    if "miscalibration" in fail_on and (hint := member.figure_of("hint", asked)):
        up[member, "miscalibration"] = f"{hint} after {member.n:,} forecasts"
    if "regression" in fail_on:
        up |= {(each, "regression"): words for each, words in _regressions(member, publisher)}
    return {key: f"--fail-on {key[1]}: {_group_of(key[0])}{words}" for key, words in up.items()}


def all_alarms(publisher: Publisher) -> dict[tuple[Any, str], str]:
    members = members_of(publisher.accumulator) if publisher.options.fail_on else []
    return {key: words for member in members for key, words in alarms_of(member, publisher).items()}


def unjudged(publisher: Publisher) -> list[str]:
    """A job that was to fail on a regression must not pass because nothing was paired."""
    baselines = publisher.baselines
    if "regression" not in (publisher.options.fail_on or ()) or baselines is None:
        return []
    if any(
        (pair := baselines.pair_of(each)) and pair.pairing.n
        for each in members_of(publisher.accumulator)
    ):
        return []
    return ["--fail-on regression: no problem is in both runs; name the problems' field with --id"]


def _regressions(member: Any, publisher: Publisher) -> list[tuple[Any, str]]:
    baselines, asked = publisher.baselines, publisher.asked()
    if baselines is None:
        pairs = {member: member}
    else:
        candidates = baselines.family_of(member) if baselines.is_baseline(member) else [member]
        pairs = {each: baselines.pair_of(each) for each in candidates}
    return [
        (each, f"worse than the baseline after {pair.pairing.n:,} problems")
        for each, pair in pairs.items()
        if pair is not None and reader_of(type(pair), "verdict")(pair, asked) == "worse"
    ]


def _group_of(member: Any) -> str:
    return (
        "" if member.group is None else f"{imported('views.sections:group_label')(member.group)}: "
    )
