"""Which item a printed label means, and which statistic a heading names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

_INTERCEPT = re.compile(r"\(?(intercept|constant|const|cons)\)?")
_FACTOR = re.compile(r"^(?:C|(?:as\.)?factor)\((.+?)\)|\[T\.(.+)\]$")
_FOOTNOTE_MARK = re.compile(r"(\^[a-z*†‡§,]+|[*∗†‡§¶:=]+|[ᵃ-ᵍ]+)\s*$")
_UNIT = re.compile(r"\s*[(\[](?!log|ln\b|sq|quad)[^(\[]*[)\]]\s*$|, (?!log|ln\b|sq|quad)\S{1,8}$")

# Headings that mean the same, without their spaces and punctuation.
_STATISTICS = {
    "estimate": r"estimates?|est|coef+(icient)?s?|b|beta|β|logodds|params",
    "ratio": r"(adj(usted)?|a)?(or|hr|rr|irr|(odds|hazard|rate|risk)ratios?)|ratio|exp(coef|b|β)",
    "std_error": r"se|bse|(std|standard)err(or)?s?|secoef",
    "std": r"sd|(importances?)?std|(st|std|standard)dev(iation)?",
    "statistic": r"[zt](value|stat(istic)?|score)?s?|statistic",
    "p_value": r"p|pval(ue)?s?|pr?[ztf]|prchi(sq)?|sig",
    "low": r"(ratio|conf|ci|95ci)?(low|lower|lcl|ll)(95|ci|95ci|limit|bound)?|25|0025",
    "high": r"(ratio|conf|ci|95ci)?(high|upper|ucl|ul)(95|ci|95ci|limit|bound)?|975|0975",
    "description": r"mean|median|min(imum)?|max(imum)?|range|iqr|overalln\d+|vif",
    "count": r"n|missing|df|total",
}
# Measures of importance, by a word anywhere in the name.
_MEASURES = {
    "impurity": r"gini|purity|\bmdi\b|\bgain\b",
    "permutation": r"permut|shuffl|\b(mda|pfi|oob)\b|incmse|decrease.*accuracy|accuracy.*decrease",
    "shap": r"\bshap\b",
}
SECONDARY = frozenset({"std_error", "std", "statistic", "p_value", "low", "high"})
"""Statistics that accompany an estimate."""


@lru_cache(maxsize=50_000)
def folded(label: str) -> str:
    """The label without case, spaces, dots and underscores. Digits stay apart, so that `x1.1` is not `x11`."""
    label = unicodedata.normalize("NFKC", label).casefold().replace("−", "-")
    label = re.sub(r"(?<=\d)[\s._]+(?=\d)", "/", label)
    return re.sub(r"""[\s._`'"‘’“”]""", "", label)


@lru_cache(maxsize=50_000)
def _loosely_folded(label: str) -> str:
    """Also without footnote marks, brackets and the ways in which programs spell a factor's level."""
    label = folded(_FACTOR.sub(lambda found: found[1] or found[2], _FOOTNOTE_MARK.sub("", label)))
    if _INTERCEPT.fullmatch(label):
        return "intercept"
    label = re.sub(r"(?<=\d)[-–](?=\d)", "/", label)
    return re.sub(r"[-–()\[\]=,^]|:(?=\d)", "", label)


class Items:
    """The items of a family, to be looked up by label."""

    def __init__(self, items: Iterable[str]) -> None:
        self._exact = set(items)
        self._by_folded: dict[str, list[str]] = defaultdict(list)
        self._by_loose: dict[str, list[str]] = defaultdict(list)
        for item in sorted(self._exact):
            self._by_folded[folded(item)].append(item)
            self._by_loose[_loosely_folded(item)].append(item)

    def meant_by(self, spellings: tuple[str, ...]) -> tuple[list[str], bool]:
        """The items that a row may mean, and whether that is only a loose reading of its label."""
        for spelling in spellings:
            if spelling in self._exact:
                return [spelling], False
            if found := self._by_folded.get(folded(spelling)):
                return found, False
            if found := self._by_loose.get(_loosely_folded(spelling)):
                return found, True
        for spelling in spellings:
            if found := self._by_loose.get(_loosely_folded(_UNIT.sub("", _FOOTNOTE_MARK.sub("", spelling)))):
                return found, True
        return [], False


def statistic_of(*names: str) -> str:
    """The statistic or else the measure that one of the names stands for, or "". Earlier names come first."""
    for name in names:
        for text in (name, re.sub(r"\s*([(\[±]|\+/-).*", "", name)):  # as in `OR (95% CI)`
            bare = re.sub(r"[\W_]", "", _FOOTNOTE_MARK.sub("", text).casefold())
            for statistic, pattern in _STATISTICS.items():
                if re.fullmatch(pattern, bare):
                    return statistic
    for name in names:
        for measure, pattern in _MEASURES.items():
            if re.search(pattern, name.replace("_", " "), re.IGNORECASE):
                return measure
    return ""


def endings(family: str) -> list[str]:
    """`fit.Std. Error` gives itself, `Std. Error` and ` Error`: any of them may be the name of a column."""
    return [family, *(family[dot.end() :] for dot in re.finditer(r"\.", family))]


def is_nameless(family: str) -> bool:
    """Whether it is only the Nth thing that a script printed."""
    return bool(re.match(r"printed\d", family))


def statistic_of_family(family: str) -> str:
    found = statistic_of(*endings(family))
    return "" if found in ("description", "count") else found
