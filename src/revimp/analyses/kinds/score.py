"""A model's score."""

from typing import TYPE_CHECKING, Literal

from revimp.analyses.context import Context
from revimp.analyses.scoring import Scored, scorer_for
from revimp.analyses.values import Values

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class Score(Scored):
    """A model's score `a`, and under cross-validation its spread over the folds, `a.std`."""

    kind: Literal["score"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.shuffle import baseline_score

        scoring, sign = scorer_for(self.metric, fitted, context.folder)
        return {("", None): sign * baseline_score(fitted.estimator, fitted.X[self.rows], fitted.y[self.rows], scoring)}
