"""How reports put numbers, verdicts and steps into words."""

import math
from collections import Counter

from revimp.claims.claim import Claim, Verdict
from revimp.claims.conclusions import Outcome
from revimp.claims.judge import Judgement
from revimp.claims.printed import Bound, Number
from revimp.study.spec import Study
from revimp.tables.spec import Step

MEANINGS = {
    Verdict.EXACT: ("✓", "Our value rounds to the printed one. If it is random, it does so under every seed."),
    Verdict.WITHIN_TOLERANCE: ("≈", "It passes by a tolerance that the claim states, with a reason."),
    Verdict.CONSISTENT: (
        "∼",
        "Not contradicted, which is less than confirmed. The value is random and the source's seed is lost, "
        "but at least 1% of our seeds support it.",
    ),
    Verdict.RARE: ("!", "Fewer than 1% of our seeds support it, but at least one does."),
    Verdict.DIFFERS: ("✗", "None of the above."),
    Verdict.NOT_CHECKABLE: ("–", "The source gives too little to recompute it."),
    Verdict.NOT_RUN: ("∅", "Its study broke, or it names a quantity that the study does not give."),
}


def plural(count: int, word: str) -> str:
    return f"{count:,} {word}{'s' * (count != 1)}"


def counted(counts: dict[Verdict, int]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def percent(share: float) -> str:
    return f"{100 * share:.{0 if 0.1 <= share <= 0.99 or share in (0, 1) else 1 if 0.001 <= share <= 0.999 else 3}f}%"


def plain(value: float | str | None) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:.4g}"


def recomputed(claim: Claim, judgement: Judgement) -> str:
    """In the source's units, with up to two digits more than it prints."""
    value, number = (
        judgement.recomputed,
        claim.statement.limit if isinstance(claim.statement, Bound) else claim.statement,
    )
    if value is None or isinstance(value, str) or not isinstance(number, Number):
        return plain(value)
    value, decimals = value * number.shown, round(-math.log10(number.unit * number.shown))
    if isinstance(claim.statement, Bound) or not 0 <= decimals <= 17 or abs(value) >= 1e15:
        text = f"{value:.6g}"
    else:
        extra = next(
            (more for more in (0, 1) if round(value, decimals + more) == value), 2 if judgement.seeds is None else 0
        )
        text = f"{value:.{decimals + extra * (decimals < 12)}f}"
    return text + "%" * number.percent


def remarks(claim: Claim, judgement: Judgement) -> str:
    """What a reader needs beside the verdict."""
    parts = []
    if judgement.support is not None and judgement.seeds:
        interval = f"{percent(judgement.support_low or 0)} to {percent(judgement.support_high or 0)}"
        parts.append(f"{percent(judgement.support)} of {judgement.seeds:,} seeds support it (95% interval {interval}).")
    if judgement.gap is not None and judgement.verdict in (Verdict.DIFFERS, Verdict.WITHIN_TOLERANCE):
        relative = "" if judgement.relative_gap is None else f" ({100 * judgement.relative_gap:+.3g}%)"
        parts.append(f"Gap {judgement.gap:+.3g}{relative}.")
    if claim.expect and claim.statement:
        parts.append("As expected:" if judgement.as_expected else f"Expected {claim.expect}:")
    return " ".join(part for part in [*parts, claim.reason, judgement.note] if part)


def verdict_line(claim: Claim, judgement: Judgement) -> str:
    values = (
        f"Published {claim.published}, recomputed {recomputed(claim, judgement)}. "
        if judgement.recomputed is not None
        else ""
    )
    return f"{judgement.study}: {claim.claim}: {judgement.verdict}. {values}{remarks(claim, judgement)}".strip()


def survival(conclusions: list[Outcome]) -> list[str]:
    counts = Counter(each.outcome for each in conclusions)
    several = {"survives": "survive", "does not survive": "do not survive", "depends on the seed": "depend on the seed"}
    outcomes = ", ".join(f"{counts[one]} {one if counts[one] == 1 else several[one]}" for one in several if counts[one])
    return [f"Of the conclusions tested after correction, {outcomes}. They are listed below."] if counts else []


def chances(study: Study, analysis: str) -> str:
    """What varies between seeds, what is fixed, and what stands in for the source's implementation."""
    found = study.sources_of_randomness(analysis)
    varies, fixed = ([what for what, changes in found.items() if changes == wanted] for wanted in (True, False))
    text = f"Varies between seeds: {'; '.join(varies)}." + (f" Fixed: {'; '.join(fixed)}." if fixed else "")
    if name := study.model_of(analysis):
        model = study.models[name]
        text += f" {model.implementation} "
        text += f"stands in for {model.stands_in_for}." if model.stands_in_for else "fits the model."
    return text


def step(step: Step) -> str:
    def words(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} = “{each}”" for key, each in value.items())
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    settings = {
        key: value for key, value in step if key not in ("kind", "reason") and value is not None and value is not False
    }
    return "; ".join(f"{key.replace('_', ' ')}: {words(value)}" for key, value in settings.items())
