seeds: {claimed: 200, others: 12}
tables:
  t: {file: t.csv, target: y}
models:
  m: {kind: estimator, path: sklearn.linear_model.Ridge, params: {alpha: 2}}
analyses:
  slopes: {kind: regression}
  shuffled: {kind: shuffle, metric: rmse, repeats: 5}
  dice: {kind: function, function: "dice.py:roll"}
