title: Eleven methods, where the truth is known
on_request: true
source: >-
  An experiment of this project's, on the methods that Ibrahim (2013) lists. The idea of simulating data with a known
  ranking is from Olden, Joy and Death, Ecological Modelling 178:389–397, 2004.
summary: >-
  We train a network with five tanh units and light weight decay on each of four tables, from 100 different initial
  weights, and rank its inputs by seven methods. Data and split stay fixed, so whatever moves between seeds comes from
  the initial weights (and, for shuffling, a little from the shuffles). Four more methods use no network, and never
  move: regression, dominance, and SHAP and dropping columns, both on boosted trees.

  Three tables are simulated, with 600 rows and five inputs of strength 4, 3, 2, 1 and 0. In "independent" and
  "correlated" the effects are straight lines, and in the second every pair of inputs has a correlation of 0.8. In
  "curved" the effects of x1 and x3 are U-shaped. The fourth is the Titanic table, whose true ranking nobody knows.
  Each simulated table is a single draw, so small differences between methods may not carry over to other data,
  nor to other sizes of network or amounts of weight decay.

  In a fifth table, "copied", the useless input x5 is a noisy copy of x1, with a correlation of 0.9. A random forest
  is fitted to it once, and four methods say how much x5 matters.

seeds: {others: 100}

tables:
  independent:
    function: simulate.py:linear
    arguments: {rows: 600, correlation: 0, seed: 1}
    target: y
    split: &split {kind: random, seed: 1}
  correlated:
    function: simulate.py:linear
    arguments: {rows: 600, correlation: 0.8, seed: 2}
    target: y
    split: *split
  curved:
    function: simulate.py:curved
    arguments: {rows: 600, seed: 3}
    target: y
    split: *split
  copied:
    function: simulate.py:copied
    arguments: {rows: 600, correlation: 0.9, seed: 4}
    target: y
    split: *split
  titanic:
    file:
      source: data/titanic.csv
      sha256: 597034dad26db56eefcc0b44d1bac65078180313b0c959d69b1a9e0e14c42f3e
    target: Survived
    steps:
      - {kind: recode, column: PClass, values: {"*": 2nd}, reason: "One passenger's class, as in the shuffling post."}
      - {kind: extract, column: Name, into: Title, patterns: {Mr: "Mr ", Mrs: "Mrs ", Miss: Miss}, otherwise: Nothing}
      - {kind: select, columns: [PClass, Age, Sex, Title, Survived]}
      - {kind: impute}
      - {kind: one_hot, drop_first: true, reason: "Without a first level, no column follows from the others."}
      - {kind: scale, reason: Weights are comparable only between inputs on one scale.}
    split: *split

models:
  independent:
    kind: mlp
    table: independent
    params: &network {hidden_layer_sizes: [5], activation: tanh, solver: lbfgs, alpha: 0.1, max_iter: 2000}
  correlated: {kind: mlp, table: correlated, params: *network}
  curved: {kind: mlp, table: curved, params: *network}
  titanic: {kind: mlp, table: titanic, params: *network}
  independent_trees:
    kind: lightgbm
    table: independent
    seeded: false
    params: &trees {num_leaves: 4, min_data_in_leaf: 10}
  correlated_trees: {kind: lightgbm, table: correlated, seeded: false, params: *trees}
  curved_trees: {kind: lightgbm, table: curved, seeded: false, params: *trees}
  titanic_trees: {kind: lightgbm, table: titanic, seeded: false, params: *trees}
  copied: {kind: random_forest, table: copied, seeded: false, params: {max_features: 2, min_samples_leaf: 3}}

analyses:
  independent_score: {kind: score, model: independent, metric: r2}
  independent_cw: {kind: connection_weights, model: independent, scale: percent, plot: false}
  independent_mcw: {kind: modified_connection_weights, model: independent, scale: percent, plot: false}
  independent_ms: {kind: most_squares, model: independent, scale: percent, plot: false}
  independent_garson: {kind: garson, model: independent, scale: percent, plot: false}
  independent_pd: {kind: partial_derivatives, model: independent, scale: percent, plot: false}
  independent_regression: {kind: regression, table: independent, scale: percent, plot: false}
  independent_dominance: {kind: dominance, table: independent, scale: percent, plot: false}
  independent_shuffle: {kind: shuffle, model: independent, metric: r2, repeats: 100, scale: percent, plot: false}
  independent_given: {kind: shuffle, conditional: true, model: independent, metric: r2, scale: percent, plot: false}
  independent_shap: {kind: shap, model: independent_trees, effects: false, scale: percent, plot: false}
  independent_drop: {kind: drop_column, model: independent_trees, metric: r2, scale: percent, plot: false}
  independent:
    kind: compare
    title: Independent
    rankings:
      Connection Weights: independent_cw
      Modified CW: independent_mcw
      Most Squares: independent_ms
      Garson: independent_garson
      Derivatives: independent_pd
      Regression: independent_regression
      Dominance: independent_dominance
      Shuffling: independent_shuffle
      Conditional: independent_given
      SHAP: independent_shap
      Dropping: independent_drop
    truth: &truth {x1: 4, x2: 3, x3: 2, x4: 1, x5: 0}

  correlated_score: {kind: score, model: correlated, metric: r2}
  correlated_cw: {kind: connection_weights, model: correlated, scale: percent, plot: false}
  correlated_mcw: {kind: modified_connection_weights, model: correlated, scale: percent, plot: false}
  correlated_ms: {kind: most_squares, model: correlated, scale: percent, plot: false}
  correlated_garson: {kind: garson, model: correlated, scale: percent, plot: false}
  correlated_pd: {kind: partial_derivatives, model: correlated, scale: percent, plot: false}
  correlated_regression: {kind: regression, table: correlated, scale: percent, plot: false}
  correlated_dominance: {kind: dominance, table: correlated, scale: percent, plot: false}
  correlated_shuffle: {kind: shuffle, model: correlated, metric: r2, repeats: 100, scale: percent, plot: false}
  correlated_given: {kind: shuffle, conditional: true, model: correlated, metric: r2, scale: percent, plot: false}
  correlated_shap: {kind: shap, model: correlated_trees, effects: false, scale: percent, plot: false}
  correlated_drop: {kind: drop_column, model: correlated_trees, metric: r2, scale: percent, plot: false}
  correlated:
    kind: compare
    title: Correlated
    rankings:
      Connection Weights: correlated_cw
      Modified CW: correlated_mcw
      Most Squares: correlated_ms
      Garson: correlated_garson
      Derivatives: correlated_pd
      Regression: correlated_regression
      Dominance: correlated_dominance
      Shuffling: correlated_shuffle
      Conditional: correlated_given
      SHAP: correlated_shap
      Dropping: correlated_drop
    truth: *truth

  curved_score: {kind: score, model: curved, metric: r2}
  curved_cw: {kind: connection_weights, model: curved, scale: percent, plot: false}
  curved_mcw: {kind: modified_connection_weights, model: curved, scale: percent, plot: false}
  curved_ms: {kind: most_squares, model: curved, scale: percent, plot: false}
  curved_garson: {kind: garson, model: curved, scale: percent, plot: false}
  curved_pd: {kind: partial_derivatives, model: curved, scale: percent, plot: false}
  curved_regression: {kind: regression, table: curved, scale: percent, plot: false}
  curved_dominance: {kind: dominance, table: curved, scale: percent, plot: false}
  curved_shuffle: {kind: shuffle, model: curved, metric: r2, repeats: 100, scale: percent, plot: false}
  curved_given: {kind: shuffle, conditional: true, model: curved, metric: r2, scale: percent, plot: false}
  curved_shap: {kind: shap, model: curved_trees, effects: false, scale: percent, plot: false}
  curved_drop: {kind: drop_column, model: curved_trees, metric: r2, scale: percent, plot: false}
  curved:
    kind: compare
    title: Curved
    rankings:
      Connection Weights: curved_cw
      Modified CW: curved_mcw
      Most Squares: curved_ms
      Garson: curved_garson
      Derivatives: curved_pd
      Regression: curved_regression
      Dominance: curved_dominance
      Shuffling: curved_shuffle
      Conditional: curved_given
      SHAP: curved_shap
      Dropping: curved_drop
    truth: *truth

  titanic_score: {kind: score, model: titanic, metric: auc}
  titanic_cw: {kind: connection_weights, model: titanic, scale: percent, plot: false}
  titanic_mcw: {kind: modified_connection_weights, model: titanic, scale: percent, plot: false}
  titanic_ms: {kind: most_squares, model: titanic, scale: percent, plot: false}
  titanic_garson: {kind: garson, model: titanic, scale: percent, plot: false}
  titanic_pd: {kind: partial_derivatives, model: titanic, scale: percent, plot: false}
  titanic_regression: {kind: regression, table: titanic, scale: percent, plot: false}
  titanic_dominance: {kind: dominance, table: titanic, scale: percent, plot: false}
  titanic_shuffle: {kind: shuffle, model: titanic, metric: auc, repeats: 100, scale: percent, plot: false}
  titanic_given: {kind: shuffle, conditional: true, model: titanic, metric: auc, scale: percent, plot: false}
  titanic_shap: {kind: shap, model: titanic_trees, effects: false, scale: percent, plot: false}
  titanic_drop: {kind: drop_column, model: titanic_trees, metric: auc, scale: percent, plot: false}
  titanic:
    kind: compare
    title: Titanic
    rankings:
      Connection Weights: titanic_cw
      Modified CW: titanic_mcw
      Most Squares: titanic_ms
      Garson: titanic_garson
      Derivatives: titanic_pd
      Regression: titanic_regression
      Dominance: titanic_dominance
      Shuffling: titanic_shuffle
      Conditional: titanic_given
      SHAP: titanic_shap
      Dropping: titanic_drop

  copied_shuffle: {kind: shuffle, model: copied, metric: r2, scale: percent, plot: false}
  copied_given: {kind: shuffle, conditional: true, model: copied, metric: r2, scale: percent, plot: false}
  copied_shap: {kind: shap, model: copied, effects: false, scale: percent, plot: false}
  copied_drop: {kind: drop_column, model: copied, metric: r2, scale: percent, plot: false}
  copied:
    kind: compare
    title: Copied
    rankings: {Shuffling: copied_shuffle, Conditional: copied_given, SHAP: copied_shap, Dropping: copied_drop}
    truth: *truth

findings:
  - >-
    Recovery is the rank correlation with the true ranking: 1 is perfect, 0 is chance. With independent inputs it is
    {{independent.recovery[Shuffling]}} for shuffling, {{independent.recovery[Derivatives]}} for derivatives,
    {{independent.recovery[Connection Weights]}} for Connection Weights, {{independent.recovery[Garson]}} for Garson
    and {{independent.recovery[Most Squares]}} for Most Squares.
  - >-
    The post's doubt about Most Squares is justified. Other initial weights move
    {{independent.movement[Most Squares]}} of its 100 points of importance to other inputs, against
    {{independent.movement[Connection Weights]}} for Connection Weights and {{independent.movement[Shuffling]}} for
    shuffling.
  - >-
    Correlated inputs take Connection Weights to {{correlated.recovery[Connection Weights]}}. The modified form reaches
    {{correlated.recovery[Modified CW]}} there, with the help of partial correlations that come from the data and not
    from the network.
  - >-
    Methods that assume straight lines miss U-shaped effects: regression scores {{curved.recovery[Regression]}} and
    dominance {{curved.recovery[Dominance]}}, where shuffling scores {{curved.recovery[Shuffling]}}.
  - >-
    On the Titanic table no method that uses the network is steady: {{titanic.movement[Garson]}} points move for Garson,
    {{titanic.movement[Shuffling]}} for shuffling and {{titanic.movement[Derivatives]}} for derivatives. Sex and title
    say much the same, and each network leans on them differently. Train several before you rank.
  - >-
    A useless copy of the strongest input gets {{copied_shuffle[x5]}} of 100 points from shuffling and
    {{copied_shap[x5]}} from SHAP, since the forest does use it. Asked what it adds to the other inputs, conditional
    shuffling gives it {{copied_given[x5]}} and dropping it {{copied_drop[x5]}}. Both also mark the original down,
    from {{copied_shuffle[x1]}} to {{copied_given[x1]}} and {{copied_drop[x1]}}, as the copy can stand in for it.

plots:
  - title: "Copied: percent of importance"
    families: {Shuffling: copied_shuffle, SHAP: copied_shap, Conditional: copied_given, Dropping: copied_drop}
  - title: "Independent: percent of importance"
    families: {Shuffling: independent_shuffle, Connection Weights: independent_cw, Garson: independent_garson, Most Squares: independent_ms}
  - title: "Correlated: percent of importance"
    families: {Shuffling: correlated_shuffle, Connection Weights: correlated_cw, Garson: correlated_garson, Most Squares: correlated_ms}
  - title: "Curved: percent of importance"
    families: {Shuffling: curved_shuffle, Connection Weights: curved_cw, Garson: curved_garson, Most Squares: curved_ms}
  - title: "Titanic: percent of importance"
    families: {Shuffling: titanic_shuffle, Connection Weights: titanic_cw, Garson: titanic_garson, Most Squares: titanic_ms}
