"""In plain words: does a printed table reproduce, and how firm is its ranking?"""

from revimp.claims.claim import UNMATCHED, Verdict
from revimp.claims.firmness import SEEDS_FOR_TYPICAL, UNTYPICAL, Firmness
from revimp.claims.monte_carlo import ENOUGH_SEEDS, LEVEL
from revimp.claims.printed import Ranks
from revimp.claims.verdicts import TableVerdict
from revimp.report.run import JudgedTable
from revimp.report.wording import agreeing, joined, of_seeds, p_value, plural

_NUMBER_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}


def about_the_table(table: JudgedTable) -> list[str]:
    summary = table.summary
    if table.name == UNMATCHED:
        return [f"{joined([each.claim.claim for each in table.judgements], most=12)}."]
    sentences = table.doubts[:3]
    if summary.differing and table.stand_ins:
        sentences.append(f"{'; '.join(table.stand_ins)}. That may be the cause.")
    if summary.checked:
        sentences.append(_fit(table))
    rare = [each.claim.claim for each in table.judgements if each.verdict is Verdict.RARE]
    if rare and summary.chance is None:
        sentences.append(f"Hardly a seed comes near {joined(rare, most=3)}, as happens in honest tables too.")
    if summary.sparse:
        sentences.append(f"Many seeds lack {plural(summary.sparse, 'number')}, where only a gross gap would show.")
    sentences += summary.patterns + summary.explanations[:3]
    for verdict, words in {Verdict.NOT_CHECKABLE: "could not be checked", Verdict.NOT_RUN: "did not run"}.items():
        if summary.counts[verdict]:
            sentences.append(f"{plural(summary.counts[verdict], 'claim')} {words}.")
    return sentences


def _fit(judged: JudgedTable) -> str:
    table, is_order = judged.summary, all(isinstance(each.claim.statement, Ranks) for each in judged.judgements)
    tested = "" if table.p_value is None else f" ({p_value(table.p_value)})"
    if table.as_written:
        return _fit_as_written(table)
    if table.differing:
        evidence = tested if table.p_value is not None and table.p_value <= LEVEL else ""
        if table.checked == 1:
            return f"The {'ranking' if is_order else 'number'} differs{evidence}."
        verb = agreeing(table.differing, "differs", "differ")
        return f"{table.differing:,} of {table.checked:,} numbers {verb}{evidence}."
    if table.chance is not None:
        return f"As unusual as {table.seeds} seeds can show{tested}. It takes {ENOUGH_SEEDS} to tell."
    if table.counts[Verdict.CONSISTENT] or table.counts[Verdict.RARE]:
        if table.as_written is None:
            return f"Within what other seeds give{tested}."
        which = "all the" if 2 * table.counts[Verdict.EXACT] > table.checked else "the"
        return f"Not {which} printed numbers, but within what other seeds give{tested}."
    if is_order:
        return "The ranking is ours." if table.checked == 1 else f"All {table.checked:,} rankings are ours."
    how = "within the stated tolerance" if table.counts[Verdict.WITHIN_TOLERANCE] else "to the last printed digit"
    return f"The number matches {how}." if table.checked == 1 else f"All {table.checked:,} numbers match {how}."


def _fit_as_written(table: TableVerdict) -> str:
    what = "the printed number" if table.checked == 1 else "the printed numbers"
    if table.differing:
        what = f"all but {table.differing:,} of the {table.checked:,} numbers"
    if table.counts[Verdict.WITHIN_TOLERANCE]:
        what += ", within the stated tolerance"
    text = f"The script as written gives {what}"
    if table.p_value is None or (table.seeds or 0) < SEEDS_FOR_TYPICAL:
        return f"{text}."
    typical = "untypical" if table.p_value <= UNTYPICAL else "typical"
    return f"{text}, which {agreeing(table.checked, 'is', 'are')} {typical} of other seeds ({p_value(table.p_value)})."


def telling_firmness(table: JudgedTable) -> list[Firmness]:
    """Where the numbers are not those of our study, its seeds say nothing about the paper's luck."""
    return [] if table.summary.differing and not table.summary.as_written else table.firmness


def about_its_rankings(table: JudgedTable) -> list[str]:
    rankings = telling_firmness(table)
    texts = {each.family: about_the_ranking(each) for each in rankings}
    if len(texts) == 1:
        return list(texts.values())
    return [f"By {family}, {text[0].lower()}{text[1:]}" for family, text in texts.items()]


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
        sentences.append("Its method may have no random step, or the script may load saved results.")
    return " ".join(sentences)
