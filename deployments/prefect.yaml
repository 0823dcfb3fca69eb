# Registered by deploy.py, which also makes the work pool, its queues, the secret, and the
# automations: one ends a tagged run whose heartbeat has stopped, and one posts each event
# symaudit.verdict.changed to SYMAUDIT_NOTIFY_URL.
#
# The token is not named here: `prefect deploy` would copy a secret's value into the deployment.
# The work pool refers to it instead, and a worker reads it when it starts a run.
name: symaudit

# Workers run the installed package, so there is no code to fetch.
pull: []

deployments:
  - name: audit
    description: Audit datasets for symmetry bias, and optionally propose the results to their cards.
    entrypoint: symaudit.flows.auditing:audit
    work_pool: {name: symaudit, work_queue_name: gpu}
    tags: [symaudit]

  - name: watch
    description: Audit the Hub's new and changed datasets.
    entrypoint: symaudit.flows.watching:watch
    work_pool: {name: symaudit, work_queue_name: gpu}
    tags: [symaudit]
    # A tick that comes while a pass is running has nothing to add.
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    parameters:
      author: "{{ $SYMAUDIT_WATCH_AUTHOR }}"
      limit: 50
      publish: pr
    schedules:
      - slug: passes
        cron: "{{ $SYMAUDIT_WATCH_CRON }}"
        timezone: UTC

  - name: publish
    description: Write a reviewed audit to the dataset's card, or retract it.
    entrypoint: symaudit.flows.publishing:publish
    work_pool: {name: symaudit, work_queue_name: cpu}
    tags: [symaudit]
