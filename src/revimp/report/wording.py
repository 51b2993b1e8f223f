"""How reports put numbers and single claims into words."""

import math
from collections.abc import Mapping, Sequence

from revimp.claims.claim import Claim, Verdict
from revimp.claims.printed import Bound, Number
from revimp.claims.verdicts import Consequence, Judgement
from revimp.report.document import Span, Tone

MARKS: dict[Verdict, tuple[str, Tone]] = {
    Verdict.EXACT: ("✓", "good"),
    Verdict.WITHIN_TOLERANCE: ("≈", "good"),
    Verdict.CONSISTENT: ("∼", "fair"),
    Verdict.RARE: ("!", "warn"),
    Verdict.DIFFERS: ("✗", "bad"),
    Verdict.NOT_CHECKABLE: ("–", "soft"),
    Verdict.NOT_RUN: ("∅", "bad"),
}


def badge(verdict: Verdict, text: str | None = None) -> Span:
    mark, tone = MARKS[verdict]
    return Span(f"{mark} {verdict if text is None else text}", tone)


def plural(count: int, word: str) -> str:
    return f"1 {word}" if count == 1 else f"{count:,} {word}s"


def agreeing(count: int, singular: str, several: str) -> str:
    return singular if count == 1 else several


def joined(words: Sequence[str], most: int = 5) -> str:
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    separator = "; " if any(", " in word for word in words) else ", "
    return f"{separator.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def counted(counts: Mapping[Verdict, int]) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts.get(verdict))


def percent(share: float) -> str:
    """With as many decimals as it takes not to round to 0% or 100%."""
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{share:.1%}" if 0.001 <= share <= 0.999 else f"{share:.3%}"


def of_seeds(share: float) -> str:
    return {0.0: "no seed", 1.0: "every seed"}.get(share) or f"{percent(share)} of seeds"


def p_value(value: float) -> str:
    return f"p = {value:.2g}"


def plain(value: float | str | None) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value or "")


def as_printed(value: float | str | None, claim: Claim, *, random: bool = False) -> str:
    """In the source's units and decimals. Where rounding may matter, there are up to two decimals more."""
    number = claim.statement.limit if isinstance(claim.statement, Bound) else claim.statement
    if value is None or isinstance(value, str) or not isinstance(number, Number):
        return plain(value)
    is_near = abs(value - number.value) < 2 * number.unit
    value, decimals = value * number.shown, round(-math.log10(number.unit * number.shown))
    if isinstance(claim.statement, Bound) or not 0 <= decimals <= 17 or abs(value) >= 1e15:
        text = f"{value:.{3 if random else 6}g}"
    elif random:  # beyond four significant digits, a median says nothing
        enough = 3 - math.floor(math.log10(abs(value))) if value else 3
        text = f"{value:.{min(decimals, max(enough, 0))}f}"
    else:
        extra = next((more for more in (0, 1) if round(value, decimals + more) == value), 2)
        text = f"{value:.{decimals + extra if is_near and decimals < 12 else decimals}f}"
    return f"{text}%" if number.percent else text


def recomputed(judgement: Judgement) -> str:
    return as_printed(judgement.recomputed, judgement.claim, random=bool(judgement.seeds and not judgement.as_written))


def remarks(judgement: Judgement) -> str:
    """What a reader needs beside the verdict."""
    parts = []
    if judgement.changes and judgement.changes is not Consequence.SIZE:
        parts.append(f"This changes the {judgement.changes}.")
    if judgement.gap is not None and judgement.verdict in (Verdict.DIFFERS, Verdict.WITHIN_TOLERANCE):
        assert isinstance(judgement.claim.statement, Number)
        relative = "" if judgement.relative_gap is None else f" ({_signed(100 * judgement.relative_gap)}%)"
        parts.append(f"Gap {_signed(judgement.gap * judgement.claim.statement.shown)}{relative}.")
    if judgement.seeds and judgement.support and judgement.support < 1 and not judgement.as_written:
        parts.append(f"{percent(judgement.support)} of seeds support it.")
    if isinstance(judgement.own_run, float):
        parts.append(f"The script as written gives {as_printed(judgement.own_run, judgement.claim)}.")
    if judgement.claim.doubt and judgement.verdict is Verdict.DIFFERS:
        parts.append("The match is a guess.")
    return " ".join(filter(None, [*parts, judgement.claim.reason, judgement.note]))


def _signed(value: float) -> str:
    return f"{float(f'{value:.3g}'):+,g}"


def values_line(judgement: Judgement) -> str:
    if judgement.recomputed is None:
        return ""
    return f"Published {judgement.claim.published}, recomputed {recomputed(judgement)}."


def verdict_line(study: str, judgement: Judgement) -> str:
    claim = judgement.claim
    expected = f" (expected {claim.expect})" if claim.expect and not judgement.as_expected else ""
    start = f"{study}: {claim.claim}: {judgement.verdict}{expected}."
    return " ".join(filter(None, [start, values_line(judgement), remarks(judgement)]))
