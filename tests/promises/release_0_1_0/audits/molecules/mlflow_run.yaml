command: run lab/molecules --effort quick --label family --label energy:scalar
name: lab/molecules
params:
  columns: '{}'
  config: default
  effort: quick
  group: so3
  labels: '["family", "energy:scalar"]'
  ordered: 'false'
  origin: centroid
  protocol: paired
  revision: fbcc46b7941a4dfd778332a801f18571c06edf12
  rows: '10000'
  scorer: default
  seed: '0'
  source: lab/molecules
  split: train
  tests: '["global", "local", "task", "diagnose"]'
tags:
  advice_any_pose: augment
  advice_same_poses: augment
  broken: o3, so3, so2-x, c4-x, so2-y, c4-y, so2-z, c4-z, so2-axis
  cached: 'false'
  device: cpu
  group: so3
  kind: molecule
  label: energy
  local_verdict: strong
  mlflow.runName: lab/molecules
  mlflow.source.name: symaudit
  preserved: c2-y
  subgroup.c2-x: inconclusive
  subgroup.c2-y: preserved
  subgroup.c2-z: inconclusive
  subgroup.c4-x: broken
  subgroup.c4-y: broken
  subgroup.c4-z: broken
  subgroup.mirror-x: inconclusive
  subgroup.mirror-y: inconclusive
  subgroup.mirror-z: inconclusive
  subgroup.o3: broken
  subgroup.so2-axis: broken
  subgroup.so2-x: broken
  subgroup.so2-y: broken
  subgroup.so2-z: broken
  subgroup.so3: broken
  symaudit.format: '1'
  symaudit.version: 0.1.0
  task_verdict: uninformative
  verdict: strong
  warnings: rounded
metrics:
  ceiling:
    0: 1.0
  local_m:
    1: 0.8375637755102042
    2: 0.9343065693430657
    3: 0.9526772247360482
  local_m_high:
    1: 0.877019751580079
    2: 0.9610769840232054
    3: 0.9734789316064546
  local_m_low:
    1: 0.7981077994403294
    2: 0.9075361546629259
    3: 0.9318755178656418
  local_p_value:
    1: 3.000000000000001e-08
    2: 3.000000000000001e-08
    3: 3.000000000000001e-08
  m:
    0: 0.9686827956989248
  m_high:
    0: 0.9933001830336974
  m_low:
    0: 0.9440654083641522
  p_value:
    0: 1.0000000000000002e-08
  rows_skipped:
    0: 0.0
  rows_used:
    0: 120.0
  t:
    0: 1.0070111618526885
  t_by_label:
    0: 0.9798432199663484
    1: 1.0070111618526885
  t_high:
    0: 1.0883621774534933
  t_low:
    0: 0.9317408314101706
  t_p_value:
    0: 1.0
artifacts:
- report.html
- report.json
- row_scores.csv
nested: []
