import re
from xml.etree import ElementTree

import pytest

from symaudit.tasks.audits.global_ import GlobalTest
from symaudit.tasks.audits.local import LocalTest
from symaudit.tasks.rendering import flowchart, render_figure, render_html
from symaudit.tasks.report import Report

from ...reports import (
    bias,
    classes,
    diagnosis,
    hostile_report,
    portrait,
    report,
    task,
    trial,
    whole,
)

SVG = "{http://www.w3.org/2000/svg}"
FULL = report(
    dataset={"kind": "periodic"},
    global_=whole(
        per_class=classes(a=0.6, b=0.9),
        parts=[bias(0.99, part="cell"), bias(0.5, "none", 0.5, part="contents")],
    ),
    warnings=[{"code": "head", "message": "Only the first rows were read."}],
    diagnosis=diagnosis(),
    trials=[trial()],
    portrait=portrait(),
)
SHAPES = {
    "full": FULL,
    "global": report(local=[], task=[]),
    "local": report(global_=None, task=[]),
    "task": report(global_=None, local=[]),
    "undefined t": report(
        task=[task(t=None, verdict="inconclusive", p_value=None, reason="Flat.")]
    ),
    "extreme t": report(task=[task(t=1e7, high=None), task("b", 0.01, low=-1.0)]),
    "perfect": report(global_=whole(1.0, high=1.0, per_class=classes(a=0.0, b=1.0))),
    "images": report(group="c4", dataset={"kind": "image"}, portrait=portrait("means")),
    "order": report(group="permutation", portrait=portrait("profiles", "same-element")),
    "published": Report.model_validate(FULL.published()),
    "published order": Report.model_validate(
        report(group="permutation", portrait=portrait("profiles")).published()
    ),
    "trial with gaps": report(trials=[trial(scores={"FF": {"mean": 2e8}, "TF": {}})]),
    "hostile": hostile_report(),
}


def tags(page):
    return re.findall(r"<([\w!]+)", page)


def test_the_page_has_every_part_with_the_verdict_first():
    assert re.findall(r"<h[12]>(.*?)</h", render_html(FULL)) == [
        "Strong bias in how the structures are oriented.",
        "Keep in mind",
        "Which way the structures point",
        "Cell or contents",
        "Bias by class",
        "Bias by patch size",
        "Pose signal by label",
        "Which symmetries are left",
        "Trial on <code>cv</code>",
        "The most and least aligned rows",
        "Augment or not",
        "Augment in Python",
        "Method and limits",
        "This audit",
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_page_is_self_contained_and_every_mark_lies_within_its_chart(shape):
    page = render_html(SHAPES[shape])
    assert not {"script", "link", "iframe"} & set(tags(page))
    assert all(url.startswith("data:") for url in re.findall(r'<img src="(.*?)"', page))
    assert not re.search(r"\b(None|nan|inf)\b", re.sub(r"base64,\S+", "", page))
    for text in (*re.findall(r"<svg.*?</svg>", page, re.DOTALL), render_figure(SHAPES[shape])):
        chart = ElementTree.fromstring(text)
        assert len(chart) > 2
        for mark in chart:
            for name, value in mark.attrib.items():
                if axis := re.fullmatch(r"c?([xy])[12]?", name):
                    assert (
                        0
                        <= float(value)
                        <= float(chart.get("width" if axis[1] == "x" else "height"))
                    )


def test_a_dot_lies_on_the_tick_of_its_value():
    chart = ElementTree.fromstring(GlobalTest().class_chart(FULL.global_, 720))
    ticks = {text.text: text.get("x") for text in chart.iter(f"{SVG}text")}
    assert [dot.get("cx") for dot in chart.iter(f"{SVG}circle")] == [ticks["0.9"], ticks["0.6"]]


def test_markup_in_names_changes_nothing_but_text():
    assert tags(render_html(hostile_report())) == tags(render_html(hostile_report("x" * 200)))


def test_of_many_classes_both_ends_are_drawn():
    many = classes(**{f"c{n}": 0.5 + n / 2500 for n in range(1000)})
    page = render_html(report(global_=whole(per_class=many)))
    assert [name in page for name in (">c0<", ">c999<", ">c500<")] == [True, True, False]
    assert "of 1000 classes" in page


@pytest.mark.parametrize(
    ("verdict", "labels", "path"),
    [
        ("none", [], ["Not detected, but pose can still decide a label", "No label was tested"]),
        ("none", ["uninformative"], ["Not detected, nor a link to a label"]),
        ("none", ["informative"], ["Not detected, but pose can still decide a label", "Yes"]),
        ("strong", ["uninformative"], ["Yes: strong bias", "Little or not at all"]),
        ("weak", ["informative", "uninformative"], ["Yes: at least weak bias", "Yes, for 1 of 2"]),
        ("strong", ["inconclusive"], ["Yes: strong bias", "Inconclusive"]),
        ("inconclusive", [], ["Inconclusive", "No label was tested"]),
    ],
)
def test_the_flowchart_takes_the_path_of_the_advice(verdict, labels, path):
    tasks = [task(str(n), verdict=each) for n, each in enumerate(labels)]
    p_value = 0.3 if verdict in ("none", "inconclusive") else 1e-9
    audited = Report.readvised(report(global_=whole(0.93, verdict, p_value), task=tasks))
    first, _, last = flowchart.steps(audited)
    taken = [a.answer for a in (first.aside, first.down, last.aside, last.down) if a.taken]
    assert [answer.removesuffix(" labels") for answer in taken] == path
    ends = re.findall(r'action box taken">(\w+)', render_html(audited))
    words = {"augment": "Augment", "careful": "Be", "unknown": "The"}
    assert (ends[0], ends[-1]) == (words[audited.advice.any_pose], words[audited.advice.same_poses])


def test_rows_are_shown_with_their_numbers_but_never_as_evidence_of_a_bias_not_found():
    assert re.search("Most aligned.*Row 31007.*Least aligned.*Row 12<", render_html(FULL), re.S)
    page = render_html(report(global_=whole(0.5, "none", 0.4), portrait=portrait()))
    assert "Row 31007" not in page
    assert "Which way the molecules point" in page


def test_the_page_has_the_diagnosis_and_all_six_settings():
    page = render_html(FULL)
    for part in (
        "Upright along z.",
        "Mirroring in (0.60, 0.00, 0.80)",
        "RandomPose(&#39;so2-z&#39;",
    ):
        assert part in page
    assert re.findall(r"<tr>\n<td>(\w+)</td>\n.*\n.*>(\w+)</td>\n.*>([\d.]+) \(", page) == [
        ("FF", "stored", "1.00"),
        ("TF", "stored", "0.500"),
        ("averaged", "stored", "0.400"),
        ("equivariant", "stored", "0.300"),
        ("TT", "random", "0.600"),
        ("FT", "random", "4.00"),
    ]


def test_patches_of_a_few_atoms_are_not_held_to_the_ceiling_of_whole_rows():
    assert ">possible<" in LocalTest().chart(report(), 720)
    assert ">possible<" not in LocalTest().chart(report(group="permutation"), 720)


@pytest.mark.parametrize("shape", ["full", "images", "order"])
def test_the_published_report_is_enough_to_draw_the_figure(shape):
    figure = render_figure(SHAPES[shape])
    assert render_figure(Report.model_validate(SHAPES[shape].published())) == figure
    assert len(figure) > len(render_figure(SHAPES[shape].model_copy(update={"portrait": None})))


def test_the_figure_brings_its_own_white_and_needs_no_css():
    figure = render_figure(FULL)
    assert ElementTree.fromstring(figure)[0].get("fill") == "#ffffff"
    assert b"var(" not in figure


def test_a_name_too_long_for_a_chart_keeps_both_ends():
    names = {f"first_{'x' * 80}_{n}": 0.6 for n in (1, 2)}
    chart = GlobalTest().class_chart(report(global_=whole(per_class=classes(**names))).global_, 350)
    assert re.findall(r">first_x+\u2026x+_(\d)<", chart) == ["1", "2"]


def test_the_figure_depends_on_the_results_alone():
    assert render_figure(report(created="2031", version="7")) == render_figure(report())
    assert render_figure(report(global_=whole(0.9))) != render_figure(report())
    assert render_figure(report(global_=None, local=[], task=[task(t=None)])) is None
