"""One function per command.

One that runs a flow starts its Prefect server first, and checks its input while that boots.
"""

import json
import signal
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ...tasks.runtime import terminal
from ...tasks.runtime.environment import home
from ...tasks.runtime.errors import FailOnError
from ...tasks.runtime.startup import importing, reuse_memory
from ...tasks.servers import orchestration
from ...tasks.settings.modes import Mode
from .model import model
from .repose import repose

DONE, FAIL_ON_MET = 0, 3


def dispatch(parsed: Namespace) -> int:
    terminal.turn_on(as_json=getattr(parsed, "json", False))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    every = (run, inspect, demo, publish, watch, overview, trial, repose, model, ui)
    if parsed.command in ("run", "watch"):
        reuse_memory()
    commands = {each.__name__: each for each in every}
    given = {name: value for name, value in vars(parsed).items() if value is not None}
    given.pop("json", None)
    try:
        return commands[given.pop("command")](**given)
    except FailOnError as met:
        terminal.say(str(met))
        return FAIL_ON_MET


def run(
    sources: list[str],
    *,
    out: Path | None = None,
    publish: Mode | None = None,
    fail_on: str | None = None,
    no_cache: bool = False,
    card_only: bool = False,
    dask: str | None = None,
    **options: Any,
) -> int:
    with orchestration.session() as connect, ExitStack() as helpers:
        from ...tasks.delivering.fail_on import check_can_be_met, raise_if_met, require_tested
        from ...tasks.delivering.planning import plan
        from ...tasks.settings.model import Settings

        settings = Settings(**options)
        if fail_on:
            check_can_be_met(fail_on, settings.tests)
        planned = plan(sources, settings, publish, out)
        from ...tasks.measuring.head_start import head_start
        from ...tasks.tracking import recorder
        from ..auditing import audit_planned

        if not dask:
            helpers.enter_context(head_start(planned[0].target, settings, not no_cache))
        helpers.enter_context(recorder.started())
        connect()
        reports = audit_planned(planned, settings, publish, not no_cache, dask, card_only)
    if fail_on:
        raise_if_met(fail_on, reports)
        require_tested(fail_on, reports)
    return DONE


def inspect(source: str, **given: Any) -> int:
    from ...tasks.loading import DataOptions, load, resolve
    from ...tasks.loading.inspection import facts, in_words
    from ...tasks.report.naming import title

    options = DataOptions(**given)
    for target in resolve(source, options):
        loaded = load(target, options)
        found = facts(target, loaded)
        lines = (f"  {heading:<10} {text}" for heading, text in in_words(found, loaded))
        terminal.show_result("\n".join([title(target), *lines]), json.dumps(found))
    return DONE


def demo(**options: Any) -> int:
    from ...tasks.loading.demo import write_demo_sources

    code = run([str(file) for file in write_demo_sources(home() / "demo")], **options)
    terminal.say(
        "Next: `symaudit ui` compares the runs, and `symaudit run SOURCE` audits your data."
    )
    return code


def publish(
    report: str, *, mode: Mode | None = None, remove: bool = False, card_only: bool = False
) -> int:
    with orchestration.session() as connect:
        from ..publishing import publish as publish_flow
        from ..publishing import stored_reports

        stored_reports(report)
        connect()
        publish_flow(report, mode=mode, remove=remove, card_only=card_only)
    return DONE


def watch(*, cron: str | None = None, **options: Any) -> int:
    with orchestration.session(scheduling=cron is not None) as connect:
        from ...tasks import tracking
        from ...tasks.publishing import own_namespaces
        from ...tasks.settings.model import Settings
        from .. import watching

        tested = {name: options.pop(name) for name in Settings.model_fields if name in options}
        options["settings"] = Settings(**tested)
        watching.check_watch(options["settings"], *map(options.get, ("limit", "dask", "fail_on")))
        if cron is None:
            tracking.warm_up()
            connect()
            watching.watch(**options)
        else:
            schedule = watching.schedule(cron)
            if options.get("publish"):
                own_namespaces()  # a missing token would otherwise show only at the first tick
            terminal.say(f"Watching at {cron!r} (UTC); passes show at {connect()}")
            watching.serve(schedule, options)
    return DONE


def overview(*, out: Path | None = None) -> int:
    with importing():
        from ...tasks.overview import site, text
        from ...tasks.overview.collection import read_collection

        folder = site.site_folder(out) if out else None
        collection = read_collection()
    terminal.show_result(text.in_words(collection), text.json_lines(collection))
    if folder:
        terminal.say(f"The site starts at {site.write_site(collection, folder)}")
    return DONE


def trial(
    source: str,
    *,
    out: Path | None = None,
    publish: Mode | None = None,
    no_cache: bool = False,
    card_only: bool = False,
    **options: Any,
) -> int:
    with orchestration.session() as connect, ExitStack() as helpers:
        from ...tasks.settings.model import Settings
        from ...tasks.tracking import recorder
        from ..trials import trial as trial_flow

        settings = Settings(**options)
        settings.check()
        helpers.enter_context(recorder.started())
        connect()
        trial_flow(
            source,
            settings=settings,
            publish=publish,
            out=out,
            use_cache=not no_cache,
            card_only=card_only,
        )
    return DONE


def ui() -> int:
    from ...tasks.servers.dashboards import serve_until_interrupted

    with suppress(KeyboardInterrupt):
        serve_until_interrupted()
    return DONE
