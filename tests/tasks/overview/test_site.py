"""The overview as static files."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from symaudit.symmetry.errors import InputError
from symaudit.tasks.overview.collection import read_collection
from symaudit.tasks.overview.site import site_folder, write_site
from symaudit.tasks.rendering.public import public_reason
from symaudit.tasks.runtime.environment import home
from symaudit.tasks.tracking import store
from symaudit.tasks.tracking.setbacks import Setback, Visit, log_visit

from ...promises import release
from ...reports import HOSTILE, log, portrait


@pytest.fixture
def write(client, tmp_path):
    """Write the site, and return its files."""

    def write():
        folder = site_folder(tmp_path / "site")
        write_site(read_collection(), folder)
        return {str(file.relative_to(folder)): file for file in folder.rglob("*.*")}

    return write


@pytest.fixture
def served(tmp_path):
    """The site below a path, from a server that knows only files."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/site/"
        server.shutdown()


def test_the_table_sorts_filters_and_leads_to_each_report(write, client, served, page):
    log("lab/zeta", "none", 0.5)
    log("lab/zeta", "moderate", 0.7, "b", portrait=portrait("means"))
    log("lab/alpha", "none", 0.51, dataset={"config": HOSTILE}, portrait=portrait("profiles"))
    release.log_run(client, store.audits_experiment(client), "molecules")
    log_visit(Visit("lab/text", None, 1, [Setback(status="skipped", reason=HOSTILE)]))
    write()
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(served)

    def expect_rows(*names):
        shown = page.locator("tbody tr:visible .name > :first-child")
        expect(shown).to_have_text([f"lab/{name}" for name in names])

    expect_rows("zeta", "alpha", "molecules", "text")
    first = page.locator("tbody tr").first
    expect(first).to_contain_text("Changed from: No bias detected")
    first.locator("summary").click()
    expect(first.get_by_role("listitem")).to_contain_text(["bbbbbbb: moderate", "aaaaaaa: none"])
    page.wait_for_function("() => [...document.images].filter(it => it.naturalWidth).length == 3")
    assert (page.locator("script").count(), complaints) == (1, [])

    for order in (("molecules", "zeta", "alpha"), ("alpha", "zeta", "molecules")):
        page.get_by_role("button", name="m", exact=True).or_(page.locator("[aria-sort] *")).click()
        expect_rows(*order, "text")
    page.get_by_label("Show only").select_option("changed")
    expect_rows("zeta")
    page.get_by_label("Show only").select_option("")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("background-color", "rgb(20, 24, 29)")
    page.get_by_role("searchbox").fill("LAB/mol")
    expect_rows("molecules")
    page.get_by_role("link", name="lab/molecules").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Strong bias")


def test_it_holds_no_path_and_no_row(write):
    quoted = {"code": "rows_skipped", "message": "Row 3 names an image that is gone, 'secret.png'."}
    named = {"code": "other", "message": "In /home/secret/set/a.csv, a line is short."}
    log("/home/secret/set", dataset={"location": "folder"}, warnings=[quoted, named])
    log(r"C:\secret\other.xyz", dataset={"location": "file"}, portrait=portrait("means"))
    reason = f"Cannot use {home()}: denied"
    log_visit(Visit("lab/a", None, 1, [Setback(status="failed", reason=reason)]))

    texts = {name: file.read_text() for name, file in write().items()}
    assert [name for name, text in texts.items() if "secret" in name + text] == []
    assert str(home().parent) not in texts["index.html"]
    assert all(f">{name}</a>" in texts["index.html"] for name in ("set", "other.xyz"))
    pages = "".join(texts.values())
    assert ("Row 31007" in pages, 'alt="Row' in pages, 'class="atom"' in pages) == (1, 0, 0)


@pytest.mark.parametrize(
    ("reason", "public"),
    [
        ("No room on /home/Ann's data/c; free some.", "No room on ..."),
        ("MLflow at http://mlflow.internal failed.", "MLflow at ..."),
        ("row 1 has text in 'pos', such as 'Ann'.", "row 1 has text in 'pos', such as '...'."),
        ("a.csv is not valid CSV (got 1,Ann (x)); mend it.", "a.csv is not valid CSV; mend it."),
        ("KeyError: Ann", "The audit crashed with KeyError."),
        ("lab/a isn't in data/*/a.csv or ./b.csv, and it's gone.", None),
    ],
)
def test_a_reason_keeps_its_cause(reason, public):
    assert public_reason(reason) == (public or reason)


def test_writing_again_touches_only_what_changed_and_nothing_of_the_users(write, client, tmp_path):
    log("lab/same")
    log("lab/moved")
    gone, _ = log("lab/gone")
    first = write()
    assert "sdk: static" in first["README.md"].read_text()
    first["README.md"].write_text("mine")
    (tmp_path / "site" / "reports" / "mine.html").write_text("mine")
    for name in filter(lambda name: name.startswith("reports/"), first):
        first[name].write_text("kept")
    client.delete_run(gone)
    log("lab/moved", "none", version="b")

    texts = {name.rsplit("-", 1)[0]: file.read_text() for name, file in write().items()}
    assert texts["README.md"] == texts["reports/mine.html"] == "mine"
    assert texts["reports/lab-same"] == "kept"
    assert "No bias detected" in texts["reports/lab-moved"]
    assert [name for name in texts if "gone" in name] == []


def test_a_report_out_of_reach_costs_only_its_link(write, monkeypatch):
    monkeypatch.setattr("symaudit.tasks.overview.pages._LEAST_FOR_PROCESSES", 2)
    log("lab/here")
    shutil.rmtree(home() / "artifacts" / log("lab/elsewhere")[0])
    index = write()["index.html"].read_text()
    assert (">lab/here</a>" in index, "<span>lab/elsewhere</span>" in index) == (True, True)


def test_another_site_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not ours"):
        site_folder(tmp_path)
