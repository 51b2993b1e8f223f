"""A study's work in distinct pieces, and which job does which.

Variants with equal recipes share a computation. Computations on one model form a group, which runs seed by seed, so
that each model is fitted once.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from revimp.analyses.base import Analysis
from revimp.files import digest
from revimp.study.folder import StudyFolder
from revimp.workflow.fingerprint import Basis
from revimp.workflow.own_files import settings_of


@dataclass
class Computation:
    """One analysis, as some variants declare it. `recipe` covers its settings and code, but not its inputs' content."""

    analysis: str
    recipe: str
    seeds: Sequence[int]
    variants: list[int] = field(default_factory=list)


@dataclass
class Group:
    """Computations on one model under one source seed, or else a single computation. `recipe` is the model's."""

    model: str | None
    recipe: str
    needs_training: bool
    computations: list[Computation] = field(default_factory=list)

    @property
    def variants(self) -> list[int]:
        return sorted({variant for each in self.computations for variant in each.variants})


def groups_of(study: StudyFolder, claimed: Iterable[str], basis: Basis) -> list[Group]:
    """The groups of the study's reading come first."""
    claimed = list(claimed)
    groups: dict[str, Group] = {}
    computations: dict[str, Computation] = {}
    for number, variant in enumerate(study.variants):
        spec = variant.spec
        counts = spec.seed_counts(claimed)
        for name, analysis in spec.analyses.items():
            if analysis.needs_rankings():
                continue
            model, model_recipe = spec.model_of(name), None
            if model:
                settings = settings_of(spec, "models", model) | settings_of(spec, "tables", spec.table_of_model(model))
                model_recipe = digest([settings, spec.source_seed(name), basis.of_section(spec, "models", model)])
            recipe = digest([spec.recipe(name), model_recipe, basis.of_section(spec, "analyses", name)])
            seeds = spec.seeds_of(name, counts)
            if not spec.is_random(name):
                recipe = digest([recipe, seeds[0]])
            if recipe not in computations:
                computations[recipe] = Computation(name, recipe, seeds)
                group = Group(model, model_recipe or recipe, bool(model) or _runs_as_written(analysis))
                groups.setdefault(group.recipe, group).computations.append(computations[recipe])
            computation = computations[recipe]
            computation.seeds = max(computation.seeds, seeds, key=len)
            computation.variants.append(number)
    return list(groups.values())


def _runs_as_written(analysis: Analysis) -> bool:
    return type(analysis).as_written is not Analysis.as_written


def job_counts(groups: list[Group], variants: int, most: int) -> Mapping[str, int]:
    """Into how many jobs `train` and `analyse` are shared out."""
    seeds = max((len(each.seeds) for group in groups for each in group.computations), default=1)
    trained = sum(group.needs_training for group in groups)
    return {"train": max(1, min(most, trained)), "analyse": min(most, seeds * variants)}


def groups_to_train(groups: list[Group], job: int, jobs: int) -> list[Group]:
    return [group for group in groups if group.needs_training][job - 1 :: jobs]


def share_of_seeds(seeds: Sequence[int], position: int, job: int, jobs: int) -> list[int]:
    """Each group starts at the next job, so that groups with one seed are spread out too."""
    return [seed for seed in seeds if (seed + position) % jobs == job - 1]
