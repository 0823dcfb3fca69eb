"""MLflow's own server, as a factory for uvicorn, with our view as the browser's default.

MLflow keeps the columns and the layout in the browser's storage, which only its own page can set.
"""

import json
import os
from pathlib import Path
from typing import Any

from ..runtime.startup import importing

STORE, DEFAULTS = "SYMAUDIT_MLFLOW_STORE", "SYMAUDIT_MLFLOW_DEFAULTS"
_SCRIPT = """<script>
const [mark, defaults] = %s;
if (!localStorage[mark]) Object.assign(localStorage, defaults, {[mark]: "set"});
</script>"""


def browser_defaults(experiment: str, view: dict[str, Any], version: int) -> str:
    """They are set once for each version of the view, so the user's own changes last."""
    page = f"ExperimentPage-{json.dumps([experiment])}"
    defaults = {
        f"MLflowLocalStorage-1.1-{page}-ReactComponentState": view,
        "mlflow.workflowType_v1": "machine_learning",
        "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
    }
    stored = {key: json.dumps(value) for key, value in defaults.items()}
    return json.dumps([f"symaudit.view.{version}.{experiment}", stored])


def create() -> Any:
    # What `mlflow server` would pass to its workers, by default.
    os.environ.update(
        _MLFLOW_SERVER_FILE_STORE=os.environ[STORE],
        _MLFLOW_SERVER_REGISTRY_STORE=os.environ[STORE],
        _MLFLOW_SERVER_ARTIFACT_ROOT="mlflow-artifacts:/",
        _MLFLOW_SERVER_ARTIFACT_DESTINATION="./mlartifacts",
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
    )
    with importing():
        from mlflow.server import app as pages
        from mlflow.server.fastapi_app import app
        from mlflow.server.handlers import initialize_backend_stores

        initialize_backend_stores(os.environ[STORE], os.environ[STORE], "mlflow-artifacts:/")
    index = Path(str(pages.static_folder), "index.html").read_text(encoding="utf-8")
    script = _SCRIPT % os.environ[DEFAULTS]
    pages.view_functions["serve"] = lambda: index.replace("</head>", f"{script}</head>")
    return app
