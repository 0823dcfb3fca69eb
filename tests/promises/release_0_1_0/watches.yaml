- command: watch
  folder: ddbb27565503
  deployment:
    name: all-89c33e
    entrypoint: symaudit.flows.watching.watch
    parameters:
      settings:
        config: null
        split: null
        revision: null
        rows: 10000
        seed: 0
        max_download: 2000000000
        labels: []
        unit: null
        columns: []
        atoms: null
        group: null
        tests:
        - global
        - local
        - task
        - diagnose
        effort: standard
        origin: centroid
        ordered: false
        protocol: paired
        scorer: default
        device: null
- command: watch --author lab --search mol --effort quick --tests global --rows 60
  folder: 9289bac5df66
  deployment:
    name: lab-mol-532d87
    entrypoint: symaudit.flows.watching.watch
    parameters:
      author: lab
      search: mol
      settings:
        config: null
        split: null
        revision: null
        rows: 60
        seed: 0
        max_download: 2000000000
        labels: []
        unit: null
        columns: []
        atoms: null
        group: null
        tests:
        - global
        effort: quick
        origin: centroid
        ordered: false
        protocol: paired
        scorer: default
        device: null
- command: watch --author nobody --tag chemistry --limit 5 --publish pr --allow-namespace Partner
    --config small --split test --rows 500 --seed 7 --max-download 500MB --label gap:scalar --label
    family --unit scaffold --column positions=pos --atoms tags=2 --group o3 --effort thorough --device
    cpu --tests local,global --origin stored --ordered --scorer transformer --protocol paper
  folder: 0206cfcaed18
  deployment:
    name: nobody-chemistry-761ecc
    entrypoint: symaudit.flows.watching.watch
    parameters:
      author: nobody
      tags:
      - chemistry
      limit: 5
      publish: pr
      allow_namespaces:
      - Partner
      settings:
        config: small
        split: test
        revision: null
        rows: 500
        seed: 7
        max_download: 500000000
        labels:
        - gap:scalar
        - family
        unit: scaffold
        columns:
        - positions=pos
        atoms: tags=2
        group: o3
        tests:
        - local
        - global
        effort: thorough
        origin: stored
        ordered: true
        protocol: paper
        scorer: transformer
        device: cpu
