"""The reader's question in plain words: does the paper reproduce, does each table, and how firm is each ranking?"""

from collections import Counter
from collections.abc import Sequence

from revimp.claims.claim import Verdict
from revimp.claims.firmness import SEEDS_FOR_TYPICAL, UNTYPICAL, Firmness
from revimp.claims.monte_carlo import ENOUGH_SEEDS, LEVEL
from revimp.claims.readings import Reading, conditions_of
from revimp.claims.verdicts import Consequence, Standing, TableVerdict, random_tables
from revimp.report.document import Tone
from revimp.report.run import JudgedStudy, JudgedTable
from revimp.report.wording import joined, of_seeds, p_value, percent, plural

_PASSES = (Standing.REPRODUCES, Standing.NEARLY)
_NUMBER_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}


def headline(study: JudgedStudy) -> tuple[str, Tone]:
    """What the paper does, to follow its name."""
    result, standing = study.result, study.result.standing
    if better := _better_reading(study):
        needed = conditions_of(better, result.readings)
        condition = joined([f"{name} is {value}" for name, value in needed.items()], most=len(needed))
        fitting = sum(each.standing is better.standing for each in result.readings)
        tried = f"({fitting} of {len(result.readings)} readings tried)"
        if better.standing is Standing.UNSETTLED:
            return f"may reproduce if {condition} {tried}: more seeds are needed to tell", "warn"
        return f"reproduces if {condition} {tried}{_exceptions(better.tables)}", "fair"
    if standing in _PASSES:
        text = f"reproduces{_exceptions(result.tables)}"
        if _has_untypical_ranking(study):
            return f"{text}, {'and' if standing is Standing.NEARLY else 'but'} its ranking is untypical", "warn"
        return text, "warn" if standing is Standing.NEARLY else "good"
    if standing is Standing.FAILS:
        if all(table.stand_ins for table in study.tables if table.summary.differing):
            return "does not reproduce with a stand-in for its program, which may be the cause", "bad"
        ran = sum(reading.ran for reading in result.readings)
        tried = f" under any of {ran} readings tried" if ran > 1 else ""
        return f"does not reproduce{tried}", "bad"
    if standing is Standing.UNSETTLED:
        return "may reproduce: more seeds are needed to tell", "warn"
    if standing is Standing.NOT_RUN:
        return "was not checked, since its study broke" if result.error else "was not checked in full", "bad"
    return "has no checkable claim", "soft"


def _has_untypical_ranking(study: JudgedStudy) -> bool:
    return any(each.untypical for table in study.tables for each in _telling_firmness(table))


def _better_reading(study: JudgedStudy) -> Reading | None:
    """The first guess at what a paper leaves unstated is not the paper's fault."""
    for standing in (*_PASSES, Standing.UNSETTLED):
        if study.result.standing is standing:
            return None
        for reading in study.result.readings:
            if reading.standing is standing:
                return reading
    return None


def _exceptions(tables: Sequence[TableVerdict]) -> str:
    differing, checked = sum(table.differing for table in tables), sum(table.checked for table in tables)
    return f", but for {differing:,} of {checked:,} numbers" if differing else ""


def about_the_paper(study: JudgedStudy) -> list[str]:
    """The sentences that back the headline."""
    tables, counts = study.result.tables, study.counts
    checked = sum(table.checked for table in tables)
    passed = {
        "match": counts[Verdict.EXACT],
        "within a stated tolerance": counts[Verdict.WITHIN_TOLERANCE],
        "within what other seeds give": counts[Verdict.CONSISTENT],
        "unusual, but not shown to be wrong": counts[Verdict.RARE],
        "differ": counts[Verdict.DIFFERS],
    }
    sentences = []
    if checked:
        start = f"With {own_reading(study)}, of" if study.result.readings else "Of"
        parts = [f"{count:,} {_verb(words, count)}" for words, count in passed.items() if count]
        if len(parts) == 1 and checked > 1:
            parts = [parts[0].replace(f"{checked:,}", "all", 1)]
        sentences.append(f"{start} {plural(checked, 'number')} checked, {joined(parts)}.")
    if counts[Verdict.NOT_CHECKABLE]:
        sentences.append(f"{plural(counts[Verdict.NOT_CHECKABLE], 'claim')} could not be checked.")
    if counts[Verdict.NOT_RUN]:
        sentences.append(f"{plural(counts[Verdict.NOT_RUN], 'claim')} did not run.")
    return sentences + about_the_seeds(study) + _for_the_authors(study)


def _for_the_authors(study: JudgedStudy) -> list[str]:
    failing = [table for table in study.tables if table.summary.differing]
    if _better_reading(study):
        return ["Ask the authors to confirm this reading, and to state it."]
    if study.result.standing in _PASSES and _has_untypical_ranking(study):
        return ["Ask the authors to report the ranking over many seeds."]
    if study.result.standing is not Standing.FAILS:
        return []
    changes = Counter(each.changes for each in study.result.judgements)
    grave = (Consequence.SIGN, Consequence.SIGNIFICANCE, Consequence.RANK)
    changed = [plural(changes[each], each) for each in grave if changes[each]]
    effect = f"The gaps change {joined(changed) or 'no sign, significance level or rank'}."
    names = joined([f"“{table.name}”" for table in failing], most=4)
    if all(table.summary.explanations for table in failing):
        return [effect, f"Ask the authors to check the explanation given for {names}."]
    return [effect, f"Ask the authors for the data and the code behind {names}."]


def _verb(words: str, count: int) -> str:
    if " " in words:
        return f"{'is' if count == 1 else 'are'} {words}"
    return {"match": "matches", "differ": "differs"}[words] if count == 1 else words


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


def about_the_table(table: JudgedTable) -> list[str]:
    summary = table.summary
    sentences = []
    if summary.differing and table.stand_ins:
        sentences.append(f"{'; '.join(table.stand_ins)}. That may be the cause.")
    if summary.checked:
        sentences.append(_fit(summary))
    sentences += summary.patterns + summary.explanations[:3]
    for verdict, words in {Verdict.NOT_CHECKABLE: "could not be checked", Verdict.NOT_RUN: "did not run"}.items():
        if summary.counts[verdict]:
            sentences.append(f"{plural(summary.counts[verdict], 'claim')} {words}.")
    return sentences


def _fit(table: TableVerdict) -> str:
    tested = "" if table.p_value is None else f" ({p_value(table.p_value)})"
    if table.as_written:
        return _fit_as_written(table)
    if table.differing:
        evidence = tested if table.p_value is not None and table.p_value <= LEVEL else ""
        if table.checked == 1:
            return f"The number differs{evidence}."
        return f"{table.differing:,} of {table.checked:,} numbers {_verb('differ', table.differing)}{evidence}."
    if table.chance is not None:
        return f"As unusual as {table.seeds} seeds can show{tested}. It takes {ENOUGH_SEEDS} to tell."
    if table.counts[Verdict.CONSISTENT] or table.counts[Verdict.RARE]:
        start = "Not the printed numbers, but within" if table.as_written is False else "Within"
        rare = table.counts[Verdict.RARE]
        but = f" {plural(rare, 'number')} {_verb('unusual, as happens in honest tables too', rare)}." if rare else ""
        return f"{start} what other seeds give{tested}.{but}"
    how = "within the stated tolerance" if table.counts[Verdict.WITHIN_TOLERANCE] else "to the last printed digit"
    return f"The number matches {how}." if table.checked == 1 else f"All {table.checked:,} numbers match {how}."


def _fit_as_written(table: TableVerdict) -> str:
    what = "the printed number" if table.checked == 1 else "the printed numbers"
    if table.differing:
        what = f"all but {table.differing:,} of the {table.checked:,} numbers"
    text = f"The script as written gives {what}"
    if table.p_value is None or (table.seeds or 0) < SEEDS_FOR_TYPICAL:
        return f"{text}."
    typical = "untypical" if table.p_value <= UNTYPICAL else "typical"
    return f"{text}, which {_verb(f'{typical} of other seeds', table.checked)} ({p_value(table.p_value)})."


def _telling_firmness(table: JudgedTable) -> list[Firmness]:
    """Where the numbers are not those of our study, its seeds say nothing about the paper's luck."""
    return [] if table.summary.differing and not table.summary.as_written else table.firmness


def about_its_rankings(table: JudgedTable) -> list[str]:
    rankings = _telling_firmness(table)
    return [(f"{each.family}: " if len(rankings) > 1 else "") + about_the_ranking(each) for each in rankings]


def about_the_ranking(ranking: Firmness) -> str:
    top = "the top item" if ranking.top == 1 else f"the top {_NUMBER_WORDS.get(ranking.top, ranking.top)}"
    where = []
    if ranking.seeds:
        where.append(f"for {of_seeds(ranking.top_holds)}")
    if ranking.top_in_variants:
        where.append(f"in {sum(ranking.top_in_variants)} of {len(ranking.top_in_variants)} readings")
    sentences = []
    if ranking.lucky:
        item = ranking.lucky[0]
        place = "first" if ranking.top == 1 else f"in {top}"
        sentences.append(
            f"The ranking is untypical: {item.item} is printed {place}, but gets there for {of_seeds(item.in_top)}."
        )
    elif ranking.untypical:
        sentences.append(f"The ranking is untypical of other seeds ({p_value(ranking.p_value or 0)}).")
    if where:
        sentences.append(f"{top.capitalize()} {'stays' if ranking.top == 1 else 'stay'} on top {' and '.join(where)}.")
    if ranking.untested:
        sentences.append("The ranking's firmness is untested: none of its values moves with the seed.")
        sentences.append("The script may load saved results.")
    return " ".join(sentences)
