command: run lab/crystals --effort quick --tests global
name: lab/crystals
params:
  columns: '{}'
  config: default
  effort: quick
  group: so3
  labels: '[]'
  ordered: 'false'
  origin: centroid
  protocol: paired
  revision: f70956ef5e9a77966e7617d8c86070448b0aebb9
  rows: '10000'
  scorer: default
  seed: '0'
  source: lab/crystals
  split: train
  tests: '["global"]'
tags:
  advice_any_pose: augment
  advice_same_poses: unknown
  cached: 'false'
  device: cpu
  group: so3
  kind: periodic
  mlflow.runName: lab/crystals
  mlflow.source.name: symaudit
  symaudit.format: '1'
  symaudit.version: 0.1.0
  verdict: strong
  warnings: rounded,few_independent_poses
metrics:
  ceiling:
    0: 1.0
  cell_m:
    0: 0.9994623655913979
  contents_m:
    0: 0.7725806451612904
  m:
    0: 0.9876344086021507
  m_high:
    0: 1.0
  m_low:
    0: 0.9587754597327811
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
