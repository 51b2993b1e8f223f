title: Shuffling on the Titanic data (Amunategui 2015)
source: Manuel Amunategui, "Find Variable Importance for any Model - Prediction Shuffling with R", 2015.
summary: >-
  The post predicts who survived the Titanic from class, age, sex and title. It then shuffles one input at a time, 500
  times, and calls an input important if that makes the predictions worse. It does so for boosted trees (a GBM), scored
  by the area under the ROC curve (AUC), and for a linear model (a GLM), scored by the root mean squared error (RMSE).
  Both scores are computed wrongly in the post. We repeat the mistakes to check its numbers ("as published"), and then
  mend them to check its conclusions ("corrected").

tables:
  passengers:
    file:
      source: data/titanic.csv
      sha256: 597034dad26db56eefcc0b44d1bac65078180313b0c959d69b1a9e0e14c42f3e
    target: Survived
    learn_from: all
    steps:
      - kind: repair
        row: 457
        where: {Name: Jacobsohn Mr Samuel}
        set: {PClass: 2nd}
        reason: >-
          Our copy of the data has "*" for this passenger's class. With 2nd, and with neither other class, all ten of
          the post's correlations match.
      - kind: extract
        column: Name
        into: Title
        patterns: {Mr: "Mr ", Mrs: "Mrs ", Miss: Miss}
        otherwise: Nothing
        reason: The title is the first of these found in the name.
      - kind: impute
        columns: [Age]
        method: median
        reason: As in the post's code, the median is taken over all rows, before the split.
      - kind: select
        columns: [PClass, Age, Sex, Title, Survived]
      - kind: one_hot
        columns: [PClass, Sex, Title]
        reason: Every level gets a 0/1 column.
    split: {kind: r_sample, sampler: rounding, seed: 1234, train: 0.5}

models:
  gbm:
    kind: lightgbm
    stands_in_for: R's gbm, called through caret with a seed that is lost
    params:
      num_iterations: 5
      num_leaves: 4
      learning_rate: 0.1
      bagging_fraction: 0.5
      bagging_freq: 1
      min_data_in_leaf: 10
      min_data_in_bin: 1
  glm:
    kind: glm
    family: gaussian
    stands_in_for: R's glm

analyses:
  source: {kind: describe, stage: source}
  prepared: {kind: describe, head: 10}

  # As published: with the post's two mistakes, which quirks.py holds.
  gbm_auc:
    kind: score
    model: gbm
    metric: &auc {function: "quirks.py:auc_in_row_order", better: higher, response: probability, order_only: true}
  gbm_shuffle:
    kind: shuffle
    title: "GBM, as published: share of shuffles with a lower AUC"
    model: gbm
    metric: *auc
    repeats: 500
    summary: share_worse
  glm_rmse:
    kind: score
    model: glm
    metric: &rmse {function: "quirks.py:rmse_of_second_prediction", better: lower}
  glm_shuffle:
    kind: shuffle
    title: "GLM, as published: mean relative rise in RMSE"
    model: glm
    metric: *rmse
    repeats: 500
    summary: relative_rise
  correlation:
    kind: correlation
    title: "The post's \"mRMR\" table: correlation with survival"

  # Corrected.
  gbm_auc_corrected: {kind: score, model: gbm, metric: auc}
  gbm_shuffle_corrected:
    kind: shuffle
    title: "GBM, corrected: share of shuffles with a lower AUC"
    model: gbm
    metric: auc
    repeats: 500
    summary: share_worse
  gbm_groups:
    kind: shuffle
    title: "GBM, corrected, whole variables: mean drop in AUC"
    model: gbm
    metric: auc
    repeats: 500
    groups: original
  glm_rmse_corrected: {kind: score, model: glm, metric: rmse}
  glm_shuffle_corrected:
    kind: shuffle
    title: "GLM, corrected: mean relative rise in RMSE"
    model: glm
    metric: rmse
    repeats: 500
    summary: relative_rise
  glm_groups:
    kind: shuffle
    title: "GLM, corrected, whole variables: mean relative rise in RMSE"
    model: glm
    metric: rmse
    repeats: 500
    summary: relative_rise
    groups: original
  glm_given:
    kind: shuffle
    title: "GLM, corrected, each variable given the others: mean rise in RMSE"
    model: glm
    metric: rmse
    groups: original
    conditional: true
  glm_dropped:
    kind: drop_column
    title: "GLM, corrected, fitted again without each variable: rise in RMSE"
    model: glm
    metric: rmse
    groups: original
  mrmr:
    kind: mrmr
    title: "Real mRMR: each column's score when it is picked"

findings:
  - >-
    The post's AUC leaves tied predictions in row order, which flatters its model: {{gbm_auc}} as published,
    {{gbm_auc_corrected}} with ties handled.
  - >-
    Its RMSE ({{glm_rmse}}) sets every outcome against one passenger's prediction. The real RMSE is
    {{glm_rmse_corrected}}, and the GLM's importance table inherits the mistake.
  - The GLM's three zeros are columns that R drops as redundant. They do not show that a variable is useless.
  - >-
    Sex and title say much the same, and neither clearly matters given the other. Without sex the GLM's RMSE rises by
    {{glm_dropped[Sex]}} (p = {{glm_dropped.p_value[Sex]}}), without title by {{glm_dropped[Title]}}
    (p = {{glm_dropped.p_value[Title]}}), and without class by {{glm_dropped[PClass]}}. Conditional shuffling gives
    {{glm_given[Sex]}}, {{glm_given[Title]}} and {{glm_given[PClass]}}.
  - The "mRMR" table holds plain correlations with survival, and no mRMR scores.
  - >-
    The text says mean age, 200 shuffles and unique names. The code uses the median and 500, and
    {{source.distinct[Name]}} of the {{source.rows}} names are distinct.

conclusions:
  - statement: Third class, being female and the title Mr matter most to the GBM.
    quantity: gbm_shuffle_corrected
    test: "top: PClass.3rd, Sex.female, Title.Mr"
  - statement: Class, sex and title matter more to the GBM than age, when each variable is shuffled whole.
    quantity: gbm_groups
    test: "top: PClass, Sex, Title"
  - statement: The GBM reaches an AUC of 0.85.
    quantity: gbm_auc_corrected
    test: ">= 0.85"
  - statement: First class matters most to the GLM.
    quantity: glm_shuffle_corrected
    test: "top: PClass.1st"
  - statement: In the GLM, the title Mr comes before being female.
    quantity: glm_shuffle_corrected
    test: Title.Mr > Sex.female
  - statement: In the GLM, the title Miss comes before the title Mrs.
    quantity: glm_shuffle_corrected
    test: Title.Miss > Title.Mrs
  - statement: Class matters most to the GLM, when each variable is shuffled whole.
    quantity: glm_groups
    test: "top: PClass"
  - statement: mRMR puts sex first.
    quantity: mrmr
    test: "top: Sex.female"
  - statement: mRMR puts the title Mrs second.
    quantity: mrmr.order[Title.Mrs]
    test: "<= 2"

plots:
  - title: "GBM: share of shuffles with a lower AUC"
    families: {As published: gbm_shuffle, "Corrected: ties handled": gbm_shuffle_corrected}
  - title: "GLM: mean relative rise in RMSE"
    families: {As published: glm_shuffle, "Corrected: all predictions scored": glm_shuffle_corrected}
  - title: "GBM: AUC"
    families: {As published: gbm_auc, "Corrected: ties handled": gbm_auc_corrected}
  - title: "GLM: RMSE"
    families: {As published: glm_rmse, "Corrected: all predictions scored": glm_rmse_corrected}
