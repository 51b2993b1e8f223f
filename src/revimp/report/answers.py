"""The reader's question in plain words: does the paper reproduce, and what should its authors be asked?"""

from collections import Counter
from collections.abc import Sequence

from revimp.claims.claim import UNMATCHED, Verdict
from revimp.claims.monte_carlo import ENOUGH_SEEDS, LEVEL
from revimp.claims.printed import Number
from revimp.claims.readings import Reading, conditions_of
from revimp.claims.verdicts import Consequence, Judgement, Standing, TableVerdict, random_tables
from revimp.report.document import Tone
from revimp.report.run import JudgedStudy
from revimp.report.table_answers import telling_firmness
from revimp.report.wording import agreeing, joined, percent, plural

_PASSES = (Standing.REPRODUCES, Standing.NEARLY)
_OUTCOMES = {
    Verdict.EXACT: ("matches", "match"),
    Verdict.WITHIN_TOLERANCE: ("is within a stated tolerance", "are within a stated tolerance"),
    Verdict.CONSISTENT: ("is within what other seeds give", "are within what other seeds give"),
    Verdict.RARE: ("is unusual but not shown to be wrong", "are unusual but not shown to be wrong"),
    Verdict.DIFFERS: ("differs", "differ"),
}


def headline(study: JudgedStudy) -> tuple[str, Tone]:
    """What the paper does, to follow its name."""
    if better := _better_reading(study):
        return _under_reading(better, study.result.readings)
    match study.result.standing:
        case Standing.REPRODUCES:
            return _reproduces(study)
        case Standing.NEARLY:
            return _nearly_reproduces(study), "warn"
        case Standing.FAILS:
            return _fails(study)
        case Standing.UNSETTLED:
            return "may reproduce: more seeds are needed to tell", "warn"
        case Standing.NOT_RUN:
            return "was not checked, since its study broke" if study.result.error else "was not checked in full", "bad"
    return "has no checkable claim", "soft"


def _under_reading(better: Reading, readings: Sequence[Reading]) -> tuple[str, Tone]:
    needed = conditions_of(better, readings)
    condition = joined([f"{name} is {value}" for name, value in needed.items()], most=len(needed))
    fitting = sum(each.standing is better.standing for each in readings)
    tried = f"({fitting} of {len(readings)} readings tried)"
    if better.standing is Standing.UNSETTLED:
        return f"may reproduce if {condition} {tried}: more seeds are needed to tell", "warn"
    exceptions = f", but for {_differing_share(better.tables)}" if better.standing is Standing.NEARLY else ""
    return f"reproduces if {condition} {tried}{exceptions}", "fair"


def _reproduces(study: JudgedStudy) -> tuple[str, Tone]:
    """It is green only where nothing is left to add."""
    tables = study.result.tables
    if _has_untypical_ranking(study):
        return "reproduces, but its ranking is untypical", "warn"
    if any(table.as_written is False for table in tables):
        return "reproduces within what other seeds give, but its script as written gives other numbers", "fair"
    tested = sum(table.checked - table.sparse for table in tables)
    if 2 * tested <= study.counts.total():
        return "reproduces as far as it could be checked", "fair"
    is_weak = study.counts[Verdict.RARE] or any(table.too_few_seeds for table in tables)
    return "reproduces", "fair" if is_weak else "good"


def _nearly_reproduces(study: JudgedStudy) -> str:
    """A long table of descriptive numbers must not outweigh the one that the paper is about."""
    share, failed = _differing_share(study.result.tables), _failed_as_a_whole(study)
    if failed:
        return f"reproduces in part: {_quoted(failed)} {agreeing(len(failed), 'does', 'do')} not ({share} differ)"
    return f"reproduces, but for {share}{', and its ranking is untypical' if _has_untypical_ranking(study) else ''}"


def _fails(study: JudgedStudy) -> tuple[str, Tone]:
    if _differs_in_rounding(study):
        return f"reproduces, but for the rounding of {_differing_share(study.result.tables)}", "warn"
    if _rests_on_guesses(study):
        return "may print another measure or model: the numbers that differ were matched by a guess", "warn"
    if all(table.stand_ins for table in study.tables if table.summary.differing):
        return "does not reproduce with a stand-in for its program, which may be the cause", "bad"
    ran = sum(reading.ran for reading in study.result.readings)
    return f"does not reproduce under any of {ran} readings tried" if ran > 1 else "does not reproduce", "bad"


def _better_reading(study: JudgedStudy) -> Reading | None:
    """The first guess at what a paper leaves unstated is not the paper's fault."""
    for standing in (*_PASSES, Standing.UNSETTLED):
        if study.result.standing is standing:
            return None
        for reading in study.result.readings:
            if reading.standing is standing:
                return reading
    return None


def _has_untypical_ranking(study: JudgedStudy) -> bool:
    rankings = [each for table in study.tables for each in telling_firmness(table) if each.p_value is not None]
    return any(each.is_untypical_among(len(rankings)) for each in rankings)


def _differing(study: JudgedStudy) -> list[Judgement]:
    return [each for each in study.result.judgements if each.verdict is Verdict.DIFFERS]


def _rests_on_guesses(study: JudgedStudy) -> bool:
    return all(each.claim.doubt for each in _differing(study))


def _differs_in_rounding(study: JudgedStudy) -> bool:
    return all(map(_is_rounded_otherwise, _differing(study)))


def _is_rounded_otherwise(judgement: Judgement) -> bool:
    """Whether the printed number is ours truncated, or rounded twice, as 0.445 gives 0.45 and then 0.5."""
    number = judgement.claim.statement
    if not isinstance(number, Number) or judgement.changes is not Consequence.SIZE:
        return False
    units_short = (abs(float(judgement.recomputed or 0)) - abs(number.value)) / number.unit
    return -5 / 9 <= units_short < 1 - 1e-6


def _failed_as_a_whole(study: JudgedStudy) -> list[TableVerdict]:
    if _differs_in_rounding(study) or _rests_on_guesses(study):
        return []
    failing = [table for table in study.result.tables if table.differing]
    return [table for table in failing if table.checked >= 3 and 2 * table.in_doubt > table.checked]


def _differing_share(tables: Sequence[TableVerdict]) -> str:
    differing, checked = sum(table.differing for table in tables), sum(table.checked for table in tables)
    return f"{differing:,} of {plural(checked, 'number')}"


def _quoted(tables: Sequence[TableVerdict]) -> str:
    return joined([f"“{table.name}”" for table in tables], most=4)


def about_the_paper(study: JudgedStudy) -> list[str]:
    """The sentences that back the headline."""
    counts, sentences = study.counts, []
    checked = sum(table.checked for table in study.result.tables)
    if checked:
        start = f"With {own_reading(study)}, of" if study.result.readings else "Of"
        parts = []
        for verdict, words in _OUTCOMES.items():
            if count := counts[verdict]:
                how_many = "all" if count == checked > 1 else f"{count:,}"
                parts.append(f"{how_many} {agreeing(count, *words)}")
        sentences.append(f"{start} {plural(checked, 'number')} checked, {joined(parts)}.")
    unmatched = [each.claim.claim for each in study.result.judgements if each.claim.table == UNMATCHED]
    if counts[Verdict.NOT_CHECKABLE] > len(unmatched):
        sentences.append(f"{plural(counts[Verdict.NOT_CHECKABLE] - len(unmatched), 'claim')} could not be checked.")
    if unmatched:
        sentences.append(f"Not checked at all: {joined(unmatched, most=4)}.")
    if counts[Verdict.NOT_RUN]:
        sentences.append(f"{plural(counts[Verdict.NOT_RUN], 'claim')} did not run.")
    return sentences + about_the_seeds(study) + _for_the_authors(study)


def _for_the_authors(study: JudgedStudy) -> list[str]:
    standing = study.result.standing
    if _better_reading(study):
        return ["Ask the authors to confirm this reading, and to state it."]
    if standing is Standing.FAILS or (standing is Standing.NEARLY and _failed_as_a_whole(study)):
        return _about_the_gaps(study)
    if standing in _PASSES and _has_untypical_ranking(study):
        return ["Ask the authors to report the ranking over many seeds."]
    if other_runs := [table for table in study.result.tables if table.as_written is False and standing in _PASSES]:
        return [f"Ask the authors which seeds and versions gave {_quoted(other_runs)}."]
    return []


def _about_the_gaps(study: JudgedStudy) -> list[str]:
    if _differs_in_rounding(study):
        return ["No gap reaches one unit of the last digit. Ask the authors how they rounded."]
    if _rests_on_guesses(study):
        return ["Before you ask the authors, check in the paper what these columns hold."]
    changes = Counter(each.changes for each in _differing(study))
    grave = (Consequence.SIGN, Consequence.SIGNIFICANCE, Consequence.RANK)
    changed = [plural(changes[each], each) for each in grave if changes[each]]
    effect = f"The gaps change {joined(changed) or 'no sign, significance level or rank'}."
    failing = [table for table in study.result.tables if table.differing]
    if all(table.explanations for table in failing):
        return [effect, f"Ask the authors to check the explanation given for {_quoted(failing)}."]
    if all(table.as_written is not None for table in failing):
        return [effect, f"Ask the authors why their script does not give {_quoted(failing)}."]
    return [effect, f"Ask the authors for the data and the code behind {_quoted(failing)}."]


def own_reading(study: JudgedStudy) -> str:
    first = next(reading for reading in study.result.readings if reading.is_first)
    return joined([f"{name} as {value}" for name, value in first.choices.items()])


def about_the_seeds(study: JudgedStudy) -> list[str]:
    tables = study.result.tables
    count, fewest = random_tables(tables), min((each.seeds or 0 for each in tables if each.judged_by_seeds), default=0)
    needed = (ENOUGH_SEEDS + 1) * count - 1
    if any(table.too_few_seeds for table in tables):
        return [f"{fewest} seeds can show only gross gaps: set seeds.claimed to {needed:,} or more."]
    if study.result.standing is not Standing.UNSETTLED:
        return []
    chance = f"Chance alone fails one of {count} honest tables in {percent(1 - (1 - LEVEL) ** count)} of papers."
    if fewest < needed:
        return [f"{chance} {needed:,} seeds would settle it: set seeds.claimed."]
    return [f"{chance} This misfit is no clearer than that; more seeds would sharpen its p-value."]
