"""The two servers behind `symaudit ui`."""

import time
import webbrowser
from contextlib import ExitStack

from ..runtime import terminal
from ..runtime.environment import home
from ..runtime.startup import importing
from . import mlflow_app, orchestration
from .announcement import Addresses, announced, running_ui
from .leftovers import end_killed_runs
from .process import Server, app_command, free_port, started

MLFLOW_PORT, PREFECT_PORT = 5000, 4200


def serve_until_interrupted() -> None:
    """Start whichever of MLflow and Prefect the user has no server for, and say where both are."""
    if running := running_ui():
        urls = " and ".join(filter(None, [running.mlflow, running.prefect]))
        terminal.say(f"`symaudit ui` is already running on this home, at {urls}")
        return
    terminal.say("Starting the servers ...")
    with ExitStack() as stack:
        users_prefect = orchestration.configured_api_url()
        if not users_prefect:
            ready = stack.enter_context(
                orchestration.local_server(ephemeral=False, port=PREFECT_PORT)
            )
        with importing():
            from ..tracking import store, ui_recorder, view

            store.warm_up()
        with store.connection() as client:
            experiment = store.experiment(client, store.experiment_name())
        defaults = mlflow_app.browser_defaults(experiment.experiment_id, view.VIEW, view.VERSION)
        mlflow = None if store.is_served() else _start_mlflow(stack, store.tracking_uri(), defaults)
        try:
            with store.connection() as client:
                view.refresh(client, experiment)
        except store.TrackingError as error:  # an account that may only read can still look
            terminal.say(f"The table may show old audits, or hide some. {error}")
        prefect = None if users_prefect else ready()
        servers = [server for server in (mlflow, prefect) if server]
        for server in servers:
            server.wait_until_ready()
        end_killed_runs(f"{prefect.url}/api" if prefect else str(users_prefect))
        own = Addresses(
            prefect.url if prefect else None, mlflow.url if mlflow else None, store.shown_uri()
        )
        stack.enter_context(ui_recorder.offered())
        stack.enter_context(announced(own))

        runs_url = view.runs_page(own.mlflow or own.store, experiment.experiment_id)
        prefect_url = own.prefect or orchestration.page_of(str(users_prefect))
        terminal.show_result(f"MLflow   {runs_url}\nPrefect  {prefect_url}")
        if terminal.is_interactive():
            webbrowser.open(runs_url)
        while servers:
            for server in servers:
                server.check_running()
            time.sleep(1)


def _start_mlflow(stack: ExitStack, uri: str, defaults: str) -> Server:
    env = {
        # Not an argument, where other users could read a database's password.
        mlflow_app.STORE: uri,
        mlflow_app.DEFAULTS: defaults,
        # Otherwise it may download a price list of language models.
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command, port = app_command("mlflow_app"), free_port(MLFLOW_PORT)
    return stack.enter_context(
        started("MLflow", command, port=port, health_path="/health", home=home(), env=env)
    )
