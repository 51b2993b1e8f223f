"""A model's score."""

from typing import TYPE_CHECKING, Literal

from revimp.analyses.context import Context
from revimp.analyses.scoring import Scored
from revimp.analyses.values import Values

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class Score(Scored):
    """A model's score `a`, and under cross-validation its spread over the folds, `a.std`."""

    kind: Literal["score"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.shuffle import baseline_score

        score = baseline_score(fitted.estimator, fitted.X[self.rows], fitted.y[self.rows], self.scorer(fitted, context))
        return {("", None): self.sign * score}
