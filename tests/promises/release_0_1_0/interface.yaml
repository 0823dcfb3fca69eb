# What programs written against release 0.1.0 may use. Generated from that release, then frozen:
# a failing test means that the code must change, not this file.

# Each exported name, with its parameters. An exception takes those of its base.
names:
  symmetry.GlobalResult:
    (m, low, high, ceiling, p_value, verdict, detectable, scope, units, group, device, rows,
    per_class=[], parts=[], warnings=[])
  symmetry.InputError: null
  symmetry.LocalResult: (scale, scale_unit, m, low, high, p_value, verdict)
  symmetry.MatrixGroup: (*, name, dimension, sampler=None, members=None, frame=None)
  symmetry.RidgeResult: (weak_variance, plain, augmented, averaged, m, best_m)
  symmetry.TaskResult:
    (label, kind, metric, t=None, low=None, high=None, loss=None, loss_rot=None, p_value=None,
    verdict='inconclusive', reason=None, advice='unknown', degenerate_frames=0)
  symmetry.global_test:
    (data, *, species=None, cell=None, pbc=None, units=None, classes=None, group=None, seed=0,
    effort='standard', device=None, origin='centroid', ordered=False, protocol='paired',
    scorer='default')
  symmetry.local_test:
    (data, *, species=None, cell=None, pbc=None, units=None, group=None, seed=0, effort='standard',
    device=None)
  symmetry.ridge_model:
    (weak_variances=(0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0), *, rows=100, dimensions=500,
    invariant=200, coupled=50, noise=0.5, penalty=0.0, repeats=150, seed=0)
  symmetry.task_test:
    (data, labels, *, kind=None, species=None, cell=None, pbc=None, units=None, group=None, seed=0,
    device=None)
  flows.Settings:
    (*, config=None, split=None, revision=None, rows=10000, seed=0, max_download=2000000000,
    labels=[], unit=None, columns=[], atoms=None, group=None, tests=['global', 'local', 'task',
    'diagnose'], effort='standard', origin='centroid', ordered=False, protocol='paired',
    scorer='default', device=None)
  flows.audit: (sources, *, settings=Settings(), publish=None, out=None, use_cache=True, dask=None)
  flows.publish: (report, *, mode=None, remove=False)
  flows.ridge:
    (weak_variances=(0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0), *, rows=100, dimensions=500,
    invariant=200, coupled=50, noise=0.5, penalty=0.0, repeats=150, seed=0)
  flows.trial: (source, *, settings=Settings(), publish=None, out=None, use_cache=True)
  flows.watch:
    (*, author=None, search=None, tags=None, limit=None, publish=None, allow_namespaces=None,
    settings=Settings(), dask=None)

returns:
  symmetry.GlobalResult: GlobalResult
  symmetry.LocalResult: LocalResult
  symmetry.MatrixGroup: MatrixGroup
  symmetry.RidgeResult: RidgeResult
  symmetry.TaskResult: TaskResult
  symmetry.global_test: GlobalResult
  symmetry.local_test: list of LocalResult
  symmetry.ridge_model: list of RidgeResult
  symmetry.task_test: TaskResult
  flows.Settings: Settings
  flows.audit: list of Report
  flows.publish: Published
  flows.ridge: list of RidgeResult
  flows.trial: Report
  flows.watch: list of Report

# The names of these classes are not promised. `fields` of a dataclass are in order.
objects:
  GlobalResult:
    fields:
      m low high ceiling p_value verdict detectable scope units group device rows per_class parts
      warnings
    holds:
      rows: RowScores
      per_class: list of ClassResult
      parts: list of PartResult
      warnings: list of Caveat
  LocalResult:
    fields: scale scale_unit m low high p_value verdict
  MatrixGroup:
    fields: name dimension sampler members frame
    attributes: size
    methods:
      draw: (count, generator)
      identity: (device)
      compose: (second, first)
      inverse: (elements)
      whole: (device)
      orbits: (count, draws, generator)
      drawn_orbits: (count, draws, generator)
      pose_of: (vectors)
  RidgeResult:
    fields: weak_variance plain augmented averaged m best_m
    holds:
      plain: Risk
      augmented: Risk
      averaged: Risk
  TaskResult:
    fields:
      label kind metric t low high loss loss_rot p_value verdict reason advice degenerate_frames
  Settings:
    attributes:
      config split revision rows seed max_download labels unit columns atoms group tests effort
      origin ordered protocol scorer device
    inherited: model_copy model_dump model_dump_json model_validate model_validate_json
    holds:
      data_options: DataOptions
      test_options: Options
    methods:
      check: ()
      data_options: ()
      test_options: ()
  Report:
    attributes:
      format version group settings created device cached mlflow_run_id pr_url dataset global_ local
      task diagnosis trials advice warnings portrait
    inherited: model_copy model_dump model_dump_json model_validate model_validate_json
    holds:
      settings: ReportSettings
      dataset: Dataset
      global_: GlobalTest
      local: list of LocalTest
      task: list of TaskTest
      diagnosis: Diagnosis
      trials: list of Trial
      advice: Advice
      warnings: list of ReportCaveat
      portrait: Portrait
    methods:
      from_json: (text, name='The report')
      read: (path)
      to_json: ()
      write: (path)
      published: ()
  Published:
    fields: outcome message pr_url
  RowScores:
    fields: index unit accuracy score cross_fitted cluster ceiling
  ClassResult:
    fields: name m low high
  PartResult:
    fields: part m low high p_value verdict
  Caveat:
    fields: code message
  Risk:
    fields: risk bias variance error
  DataOptions:
    fields: config split revision rows seed max_download labels unit columns atoms
  Options:
    fields: group seed effort origin ordered protocol scorer device
  ReportSettings:
    attributes:
      tests rows seed max_download labels unit columns atoms scorer protocol origin ordered effort
  Dataset:
    attributes:
      source location config split revision fingerprint kind columns rows_total rows_used
      rows_skipped units unit_column
  GlobalTest:
    attributes: m low high p_value verdict ceiling detectable scope per_class parts
    holds:
      per_class: list of ClassAccuracy
      parts: list of PartTest
  LocalTest:
    attributes: m low high p_value verdict scale scale_unit
  TaskTest:
    attributes:
      label kind metric t low high loss loss_rot p_value verdict reason advice degenerate_frames
  Diagnosis:
    attributes: preserved broken tests text augmentation code
    holds:
      tests: list of SubgroupTest
  Trial:
    attributes: label kind metric higher_is_better seeds effort rows scores augmentation text
    holds:
      scores: dict of Score
  Advice:
    attributes: same_poses any_pose text
  ReportCaveat:
    attributes: code message
  Portrait:
    attributes: directions profiles means most least scores
    holds:
      directions: list of Comparison
      profiles: list of Comparison
      means: list of Picture
      most: list of Example
      least: list of Example
      scores: Scores
  ClassAccuracy:
    attributes: m low high name
  PartTest:
    attributes: m low high p_value verdict part
  SubgroupTest:
    attributes: group axis m p_value verdict detectable
  Score:
    attributes: mean low high
  Comparison:
    attributes: name stored turned
  Picture:
    attributes: side pixels
  Example:
    attributes: row score sketch picture
    holds:
      sketch: Sketch
      picture: Picture
  Scores:
    attributes: row unit score accuracy
  Sketch:
    attributes: points elements bonds cell

# Values that Settings accepts.
choices:
  group: so3 o3 so2-x so2-y so2-z mirror-x mirror-y mirror-z c4 d4 flip permutation
  effort: quick standard thorough
  origin: centroid stored
  protocol: paired paper
  scorer: default transformer distilbert
  tests: global local task diagnose
column_roles: positions species cell image text
label_kinds: class scalar vector pseudovector tensor atom-vector

# After each flag: all its choices, or examples of its values, or null for a switch.
commands:
  run:
    arguments: lab/molecules lab/crystals
    repeatable: --label --column
    flags:
      --config: small
      --split: test
      --rows: '500'
      --seed: '7'
      --max-download: 500MB 1.5GiB 2g 1000
      --label: gap gap:scalar
      --unit: scaffold
      --column: positions=pos species=z
      --atoms: tags=2 tags=1,2
      --revision: v1
      --group: so3 o3 so2-x so2-y so2-z mirror-x mirror-y mirror-z c4 d4 flip permutation
      --effort: quick standard thorough
      --device: cpu cuda cuda:1
      --tests: global local task diagnose global,local
      --origin: centroid stored
      --ordered: null
      --scorer: default transformer distilbert
      --protocol: paired paper
      --out: reports
      --json: null
      --publish: pr commit
      --fail-on: detected weak moderate strong informative
      --no-cache: null
      --dask: tcp://127.0.0.1:8786
  demo:
    arguments: ''
    flags:
      --out: reports
      --json: null
  publish:
    arguments: report.json
    flags:
      --mode: pr commit
      --remove: null
  watch:
    arguments: ''
    repeatable: --tag --allow-namespace --label --column
    flags:
      --author: lab
      --search: qm9
      --tag: chemistry physics
      --cron: '@hourly'
      --limit: '5'
      --publish: pr
      --allow-namespace: lab partner
      --dask: tcp://127.0.0.1:8786
      --json: null
      --config: small
      --split: test
      --rows: '500'
      --seed: '7'
      --max-download: 500MB 1.5GiB 2g 1000
      --label: gap gap:scalar
      --unit: scaffold
      --column: positions=pos species=z
      --atoms: tags=2 tags=1,2
      --group: so3 o3 so2-x so2-y so2-z mirror-x mirror-y mirror-z c4 d4 flip permutation
      --effort: quick standard thorough
      --device: cpu cuda cuda:1
      --tests: global local task diagnose global,local
      --origin: centroid stored
      --ordered: null
      --scorer: default transformer distilbert
      --protocol: paired paper
  trial:
    arguments: lab/molecules
    repeatable: --label --column
    flags:
      --config: small
      --split: test
      --rows: '500'
      --seed: '7'
      --max-download: 500MB 1.5GiB 2g 1000
      --label: gap gap:scalar
      --unit: scaffold
      --column: positions=pos species=z
      --atoms: tags=2 tags=1,2
      --revision: v1
      --group: so3 o3 so2-x so2-y so2-z mirror-x mirror-y mirror-z c4 d4 flip permutation
      --effort: quick standard thorough
      --device: cpu cuda cuda:1
      --out: reports
      --json: null
      --publish: pr commit
      --no-cache: null
  ui:
    arguments: ''
    flags: {}

exit_codes: {done: 0, failure: 1, bad input: 2, fail-on met: 3, interrupted: 130}

# Prefect finds a deployment as FLOW/DEPLOYMENT, and keeps its entrypoint on the server.
flow_names:
  audit: audit
  publish: publish
  ridge: ridge
  trial: trial
  watch: watch
deployments:
  audit: symaudit.flows.auditing:audit
  watch: symaudit.flows.watching:watch
  publish: symaudit.flows.publishing:publish
