command: run lab/molecules --effort quick --group permutation --tests global --rows 60
name: lab/molecules
params:
  columns: '{}'
  config: default
  effort: quick
  group: permutation
  labels: '[]'
  ordered: 'false'
  origin: centroid
  protocol: paired
  revision: dc1c2421f48076cbef364492cc4c0735ff73561d
  rows: '60'
  scorer: default
  seed: '0'
  source: lab/molecules
  split: train
  tests: '["global"]'
tags:
  advice_any_pose: augment
  advice_same_poses: unknown
  cached: 'false'
  device: cpu
  group: permutation
  kind: molecule
  mlflow.runName: lab/molecules
  mlflow.source.name: symaudit
  symaudit.format: '1'
  symaudit.version: 0.1.0
  verdict: strong
metrics:
  ceiling:
    0: 0.9958333333333333
  m:
    0: 0.960483870967742
  m_high:
    0: 0.9958333333333333
  m_low:
    0: 0.9223952671858918
  p_value:
    0: 1.0000000000000002e-08
  rows_skipped:
    0: 0.0
  rows_used:
    0: 60.0
artifacts:
- report.html
- report.json
- row_scores.csv
nested: []
