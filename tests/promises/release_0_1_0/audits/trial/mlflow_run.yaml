command: trial lab/molecules --effort quick --label energy --rows 60 --group o3
name: 'lab/molecules: trial'
params:
  columns: '{}'
  config: default
  effort: quick
  group: o3
  labels: '["energy"]'
  ordered: 'false'
  origin: centroid
  protocol: paired
  revision: 3b3c748d9f03920d372bc3b24ec6dc852e456a16
  rows: '60'
  scorer: default
  seed: '0'
  source: lab/molecules
  split: train
  tests: '["global", "task"]'
tags:
  advice_any_pose: augment
  advice_same_poses: unknown
  augmentation: unclear
  cached: 'false'
  device: cpu
  group: o3
  kind: molecule
  label: energy
  metric: mae
  mlflow.runName: 'lab/molecules: trial'
  mlflow.source.name: symaudit
  symaudit.format: '1'
  symaudit.version: 0.1.0
  task_verdict: inconclusive
  verdict: strong
  warnings: rounded
metrics:
  ceiling:
    0: 1.0
  m:
    0: 0.9448924731182797
  m_high:
    0: 1.0
  m_low:
    0: 0.8873370461045837
  p_value:
    0: 1.0000000000000002e-08
  rows_skipped:
    0: 0.0
  rows_used:
    0: 60.0
  t:
    0: 1.01471354454797
  t_by_label:
    0: 1.01471354454797
  t_high:
    0: 1.0607694591409378
  t_low:
    0: 0.9706572607425558
  t_p_value:
    0: 0.7972666098837973
  trial_FF:
    0: 0.7855117281718004
  trial_FT:
    0: 0.8046484920874889
  trial_TF:
    0: 0.8710568601850806
  trial_TT:
    0: 0.9109315798759506
  trial_averaged:
    0: 0.898910180124025
  trial_equivariant:
    0: 0.8866274263143263
artifacts:
- report.html
- report.json
- row_scores.csv
nested:
- name: FF
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: plain
    seeds: '3'
    setting: FF
    weights: '22945'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: FF
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.7855117281718004
    score_by_seed:
      0: 0.8131377473590808
      1: 0.7265771241172881
      2: 0.8168203130390325
    score_high:
      0: 1.1491496490460018
    score_low:
      0: 0.421873807297599
    validation_seed_0:
      13: 1.2077287049468233
      26: 1.154890844387273
      39: 1.2041790427337824
      52: 1.1946501458985255
      65: 1.1883387066855515
      78: 1.1848512063264542
      91: 1.1901732762300927
      104: 1.1905242471635709
    validation_seed_1:
      13: 0.9884781619652059
      26: 1.0748481030924166
      39: 1.0712405532191722
      52: 1.0724870420516392
      65: 1.0654346474491412
      78: 1.0709152603954175
      91: 1.0738953980211132
      104: 1.069987689803666
    validation_seed_2:
      13: 1.1961397427057303
      26: 1.0956794783795507
      39: 1.1395813678571507
      52: 1.1378538888008096
      65: 1.1277236005510964
      78: 1.1321295526250954
      91: 1.134877065242049
      104: 1.133375962670581
  artifacts: []
- name: FT
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: plain
    seeds: '3'
    setting: FT
    weights: '22945'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: FT
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.8046484920874889
    score_by_seed:
      0: 0.8283237083566835
      1: 0.7961356897975256
      2: 0.7894860781082572
    score_high:
      0: 1.0703992648003047
    score_low:
      0: 0.5388977193746731
    validation_seed_0:
      13: 1.2077287049468233
      26: 1.154890844387273
      39: 1.2041790427337824
      52: 1.1946501458985255
      65: 1.1883387066855515
      78: 1.1848512063264542
      91: 1.1901732762300927
      104: 1.1905242471635709
    validation_seed_1:
      13: 0.9884781619652059
      26: 1.0748481030924166
      39: 1.0712405532191722
      52: 1.0724870420516392
      65: 1.0654346474491412
      78: 1.0709152603954175
      91: 1.0738953980211132
      104: 1.069987689803666
    validation_seed_2:
      13: 1.1961397427057303
      26: 1.0956794783795507
      39: 1.1395813678571507
      52: 1.1378538888008096
      65: 1.1277236005510964
      78: 1.1321295526250954
      91: 1.134877065242049
      104: 1.133375962670581
  artifacts: []
- name: TF
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: augmented
    seeds: '3'
    setting: TF
    weights: '22945'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: TF
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.8710568601850806
    score_by_seed:
      0: 0.8537108926031938
      1: 0.8301975632030661
      2: 0.929262124748982
    score_high:
      0: 1.2305771585512353
    score_low:
      0: 0.5115365618189258
    validation_seed_0:
      13: 1.5306171401928328
      26: 1.46404211979461
      39: 1.6424751231808443
      52: 1.5429271333121033
      65: 1.5251175968836659
      78: 1.5347205753269044
      91: 1.5404335482711673
      104: 1.5373802175397664
    validation_seed_1:
      13: 1.2527770835970147
      26: 1.3175639793762217
      39: 1.2638114581880648
      52: 1.2707384382411062
      65: 1.282334157182098
      78: 1.3164008743873792
      91: 1.2899098620773977
      104: 1.3074362610145922
    validation_seed_2:
      13: 1.2693610627452028
      26: 1.3109402633069402
      39: 1.4925933139002865
      52: 1.5329531254861717
      65: 1.5126304963602077
      78: 1.549598923048689
      91: 1.52787050175325
      104: 1.5310643016146979
  artifacts: []
- name: TT
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: augmented
    seeds: '3'
    setting: TT
    weights: '22945'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: TT
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.9109315798759506
    score_by_seed:
      0: 0.9084431851094588
      1: 0.858820454574966
      2: 0.9655310999434267
    score_high:
      0: 1.2659769881386165
    score_low:
      0: 0.5558861716132847
    validation_seed_0:
      13: 1.5306171401928328
      26: 1.46404211979461
      39: 1.6424751231808443
      52: 1.5429271333121033
      65: 1.5251175968836659
      78: 1.5347205753269044
      91: 1.5404335482711673
      104: 1.5373802175397664
    validation_seed_1:
      13: 1.2527770835970147
      26: 1.3175639793762217
      39: 1.2638114581880648
      52: 1.2707384382411062
      65: 1.282334157182098
      78: 1.3164008743873792
      91: 1.2899098620773977
      104: 1.3074362610145922
    validation_seed_2:
      13: 1.2693610627452028
      26: 1.3109402633069402
      39: 1.4925933139002865
      52: 1.5329531254861717
      65: 1.5126304963602077
      78: 1.549598923048689
      91: 1.52787050175325
      104: 1.5310643016146979
  artifacts: []
- name: averaged
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: augmented
    seeds: '3'
    setting: averaged
    weights: '22945'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: averaged
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.898910180124025
    score_by_seed:
      0: 0.9020253804812931
      1: 0.8319621866682786
      2: 0.9627429732225036
    score_high:
      0: 1.270103376654096
    score_low:
      0: 0.5277169835939541
    validation_seed_0:
      13: 1.5306171401928328
      26: 1.46404211979461
      39: 1.6424751231808443
      52: 1.5429271333121033
      65: 1.5251175968836659
      78: 1.5347205753269044
      91: 1.5404335482711673
      104: 1.5373802175397664
    validation_seed_1:
      13: 1.2527770835970147
      26: 1.3175639793762217
      39: 1.2638114581880648
      52: 1.2707384382411062
      65: 1.282334157182098
      78: 1.3164008743873792
      91: 1.2899098620773977
      104: 1.3074362610145922
    validation_seed_2:
      13: 1.2693610627452028
      26: 1.3109402633069402
      39: 1.4925933139002865
      52: 1.5329531254861717
      65: 1.5126304963602077
      78: 1.549598923048689
      91: 1.52787050175325
      104: 1.5310643016146979
  artifacts: []
- name: equivariant
  params:
    effort: quick
    group: o3
    label: energy
    metric: mae
    model: equivariant
    seeds: '3'
    setting: equivariant
    weights: '18753'
  tags:
    mlflow.parentRunId: fcb00f2d087a4653b9d756d136ca9bbe
    mlflow.runName: equivariant
    mlflow.source.name: symaudit
  metrics:
    score:
      0: 0.8866274263143263
    score_by_seed:
      0: 0.8055424131887413
      1: 0.9804616694073982
      2: 0.8738781963468394
    score_high:
      0: 1.2746030736834948
    score_low:
      0: 0.49865177894515783
    validation_seed_0:
      13: 1.5731783316630992
      26: 1.526956457811834
      39: 1.5311641453121627
      52: 1.5191432538586258
      65: 1.5250474388673572
      78: 1.5320174713501302
      91: 1.533946751083115
      104: 1.5287518311912596
    validation_seed_1:
      13: 1.2005647304306768
      26: 1.3358159204625233
      39: 1.2897226283973664
      52: 1.3221179850806553
      65: 1.294317462231798
      78: 1.3052980761679787
      91: 1.2905664856726622
      104: 1.2957388893196062
    validation_seed_2:
      13: 1.2757855594858487
      26: 1.3485976481259685
      39: 1.2645618927258173
      52: 1.2852458332184433
      65: 1.2992972707446278
      78: 1.298183300182357
      91: 1.279087143698117
      104: 1.2826682813102206
  artifacts: []
