"""MLflow and Prefect in Chromium, under `symaudit ui` and on servers that the user started."""

import re
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect

from symaudit.tasks.tracking import store

from ..promises import release
from ..reports import log, scale, task
from .helpers import QUICK, SYMAUDIT, running, wait_for, write_molecules

# Each row's text that is painted within the window, neither clipped nor covered.
VISIBLE_ROWS = """() => {
  const rows = [], range = document.createRange();
  for (const row of document.querySelectorAll(".ag-row")) {
    const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    let shown = "";
    while (texts.nextNode()) {
      const node = texts.currentNode;
      shown += " ";
      for (let at = 0; at < node.length; at++) {
        range.setStart(node, at), range.setEnd(node, at + 1);
        const box = range.getBoundingClientRect(), cell = node.parentElement.closest(".ag-cell");
        const onTop = document.elementFromPoint(box.right, box.top + box.height / 2);
        // An ellipsis takes the last pixels of a cell.
        const fits = cell && box.right <= cell.getBoundingClientRect().right - 22;
        if (fits && cell.contains(onTop)) shown += node.data[at];
      }
    }
    const number = +row.getAttribute("row-index");
    rows[number] = (rows[number] || "") + shown;
  }
  return rows;
}"""


@pytest.fixture
def client(request, users_servers, tmp_path, monkeypatch):
    """Of a store of this test's own, or of the user's server. It has runs of release 0.1.0."""
    monkeypatch.setenv("SYMAUDIT_HOME", str(tmp_path))
    for name, value in users_servers.items():
        monkeypatch.setenv(name, value)
    if request.param == "symaudit ui":
        monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "browsed")
    with store.connection() as client:
        experiment = store.experiment(client, "browsed").experiment_id
    for started in (1, 2):
        release.log_run(client, experiment, "molecules", started)
    return MlflowClient(store.tracking_uri())


@contextmanager
def runs_page():
    with running([*SYMAUDIT, "ui"], stdout=subprocess.PIPE) as ui:
        yield ui.stdout.readline().split()[-1]


def expect_rows(page, *expected):
    """Each of `expected` has words that its row must show, in any order."""

    def fit():
        print(rows := page.evaluate(VISIBLE_ROWS))
        pairs = zip(expected, map(str, rows), strict=False)
        missing = [word for words, row in pairs for word in words.split() if word not in row]
        return len(rows) == len(expected) and not missing

    page.wait_for_selector(".ag-row")
    wait_for(fit, f"the rows {expected}", limit_s=120)


@pytest.mark.parametrize("client", ["symaudit ui", "mlflow server"], indirect=True)
def test_the_first_screen_has_each_latest_verdict_after_a_reload_and_after_back(client, page):
    is_ours = not store.is_served()
    with runs_page() as address:
        curve = [scale(1, 0.5), scale(2, 0.9)]
        log("lab/moved", "none", 0.51)
        moved, _ = log("lab/moved", "strong", 0.931, "b", local=curve, task=[task(t=1.031)])
        log("lab/small", "inconclusive", 0.521, task=[task(t=3.001)])
        experiment = client.get_run(moved).info.experiment_id
        client.create_run(experiment, tags={"mlflow.parentRunId": moved}, run_name="FF")
        old, *new = (
            "lab/molecules strong 0.96 1.00",
            "lab/moved strong 0.93 4.1 1.03",
            "lab/small inconclusive 0.52 4.1 3.00",
        )
        if not is_ours:  # as a user would, who has closed the chat assistant
            page.add_init_script(
                "localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = 1"
            )
        page.goto(address)
        expect_rows(page, old, *new)

        # Until the view is saved, their server falls back to columns that the release left bare.
        rows = (old if is_ours else "lab/molecules", *new)
        page.reload()
        expect_rows(page, *rows)
        page.get_by_role("link", name="lab/moved", exact=True).click()
        back = page.get_by_role("link", name="All audits")
        assert back.evaluate("link => link.href") == address
        expect(page.get_by_role("link", name="Evaluation runs")).to_have_count(int(not is_ours))
        page.go_back()
        expect_rows(page, *rows)

        if is_ours:
            compare_runs(page)
        else:
            page.goto("about:blank")
            page.goto(address)
            page.get_by_role("button", name="Override saved view").click()
            page.reload()
            expect_rows(page, old, *new)


def compare_runs(page):
    page.get_by_test_id("sort-header-t").click()
    expect_rows(page, "lab/small", "lab/moved", "lab/molecules")
    query = "tags.verdict = 'none' and tags.kind = 'molecule' and tags.`group` = 'so3'"
    page.get_by_test_id("search-box").fill(query)
    page.get_by_test_id("search-box").press("Enter")
    expect_rows(page, "lab/moved none false")

    page.go_back()
    page.goto(f"{page.url}&compareRunsMode=CHART")
    charts = page.get_by_test_id("experiment-view-compare-runs-card")
    curves = charts.filter(has=page.get_by_role("heading", name="local_m", exact=True))
    curves.scroll_into_view_if_needed()
    expect(curves.locator(".scatterlayer .js-line").first).to_be_attached()
    expect(curves).to_contain_text("lab/moved (local_m)")

    page.get_by_role("link", name="lab/moved", exact=True).click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("report.html", exact=True).first.click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Strong bias")


@pytest.fixture(params=["symaudit ui", "prefect server"])
def prefect_after_some_work(request, symaudit, hub, servers, users_servers, monkeypatch):
    """The server's address. The commands come before the browser, whose loop they cannot share."""
    theirs = request.param == "prefect server"
    api = users_servers["PREFECT_API_URL"] if theirs else f"{servers.prefect}/api"
    monkeypatch.setenv("PREFECT_API_URL", api)
    write_molecules(hub.root / "owner" / "sought", rows=100)
    tests = [*QUICK, "--tests", "global,task", "--label", "family", "--json"]
    run_id = symaudit("run", "owner/sought", *tests).report["mlflow_run_id"]
    assert symaudit("publish", run_id).code == 0
    assert symaudit("watch", "--author", "owner", *tests, "--seed", int(theirs)).code == 0
    return api.removesuffix("/api")


def test_a_search_in_prefect_finds_all_that_was_done_to_a_dataset(prefect_after_some_work, page):
    api = httpx.Client(base_url=f"{prefect_after_some_work}/api", timeout=60)
    of_dataset = {"flow_runs": {"name": {"like_": "owner/sought"}}}

    def task_names():
        names = [task["name"] for task in api.post("/task_runs/filter", json=of_dataset).json()]
        return names.count("owner/sought: record in MLflow") == 2 and names

    doings = ["run the tests", "read rows", "global test", "figures", "split by class"]
    doings += ["odd rows", "task test for family", "record in MLflow", "write the card"]
    assert set(wait_for(task_names, "the tasks")) == {f"owner/sought: {it}" for it in doings}

    page.goto(f"{prefect_after_some_work}/runs")
    page.get_by_role("searchbox", name="Search by flow run name").fill("owner/sought")
    for name in ("owner/sought: audit", "owner/sought: publish", "owner: watch of owner/sought"):
        page.get_by_text(re.compile(r"^\s*3\s+runs\s*$")).scroll_into_view_if_needed()
        expect(page.get_by_role("link", name=name, exact=True)).to_be_attached()
    page.get_by_role("link", name="owner: watch of owner/sought").click()
    page.get_by_text("Artifacts", exact=True).last.click()
    page.get_by_text("symaudit-pass").first.click()
    expect(page.get_by_text("1 listed: 1 audited.")).to_be_visible()
