"""How bits, sources, frames, whole rows and the rest of a dataset are shown and confirmed."""

import re

import pytest

from symaudit.symmetry.audits.advice import correct_for_labels
from symaudit.symmetry.results import Caveat, TaskResult, WholeRowResult
from symaudit.tasks.publishing import policy
from symaudit.tasks.rendering import wording
from symaudit.tasks.tracking import fields

from ...reports import bias, report, task, whole, whole_row
from ..card.test_section import card_of, only_entry, visible
from .test_one_voice import outputs

LABS = [bias(0.97, value="lab a"), bias(0.5, "none", 0.6, value="lab b")]
HEIGHT = task("height", 1.0, "informative", 0.6, whole_row=whole_row(3.0, 1e-9))


def full_outputs(audit):
    shown = outputs(audit)
    return [" ".join(shown[name]) for name in ("terminal", "page", "card")]


@pytest.mark.parametrize(
    ("bits", "words"),
    [(7.32, "7.3 bits: as if only 1 in 160 of"), (2.0, "1 in 4.0 of"), (0.5, "only 71% of")],
)
def test_bits_come_with_their_meaning(bits, words):
    audit = report(global_=whole(bits=bits))
    assert all(words in text for text in full_outputs(audit))
    assert ("bits", bits, 0) in fields.metrics(audit)


def test_a_report_from_before_bits_does_not_speak_of_them():
    assert not any("bits" in text for text in full_outputs(report()))


def test_each_source_and_the_whole_row_are_shown():
    audit = report(global_=whole(by=LABS), task=[HEIGHT])
    for text in full_outputs(audit):
        assert all(part in text for part in ("lab a", "m = 0.970", "lab b", "t = 1.00", "t = 3.00"))
    assert {("m_by_value", 0.5, 1), ("t", 1.0, 0), ("whole_row_t", 3.0, 0)} <= {
        *fields.metrics(audit)
    }
    assert fields.tags(audit)["biased_values"] == "lab a"


def test_a_card_keeps_both_ends_of_many_sources_until_they_are_measured_again():
    many = [bias(0.6 + n / 1000, value=f"lab {n}") for n in range(20)]
    card = card_of(report(global_=whole(by=many)), report())
    kept = [each.value for each in only_entry(card).global_.by]
    assert (kept[0], kept[-1], len(kept)) == ("lab 19", "lab 0", 6)


def test_the_frame_is_named_apart_from_the_contents():
    found = whole(0.5, "none", 0.4, parts=[bias(0.72, "moderate", part="frame")])
    audit = report(group="c4", dataset={"kind": "image"}, global_=found, local=[])
    assert wording.headline(audit) == (
        "No bias detected in how the images are turned, yet their frames are aligned."
    )
    subjects = [each.subject for each in wording.findings(audit)]
    assert subjects[:2] == ["What the images show", "The frame alone"]


def test_a_card_stops_calling_a_config_unaudited_once_it_has_an_entry():
    def audit(config, *others):
        return report(dataset={"config": config, "other_configs": others})

    def not_audited(card):
        return re.findall(r"(\w+)\s+all\s+Not audited", visible(card))

    first = audit("aspirin", "benzene", "ethanol")
    assert not_audited(card_of(first)) == ["benzene", "ethanol"]
    assert "of the aspirin config: Strong bias" in visible(card_of(first))
    both = card_of(first, audit("benzene", "aspirin", "ethanol"))
    assert not_audited(both) == ["ethanol"]
    assert card_of(audit("aspirin"), first) == card_of(first)


def test_the_remedy_is_offered_where_rows_are_left():
    unsure = [task(verdict="inconclusive")]
    assert "30,000 were not read" in wording.remedy(report(task=unsure))
    assert not wording.remedy(report())
    budget = [{"code": "download_budget", "message": "Raise --max-download."}]
    assert not wording.remedy(report(task=unsure, warnings=budget))


def test_both_p_values_are_corrected_for_the_number_of_labels():
    def label(p_value):
        return TaskResult(
            *("height", "scalar", "mae", 1.0),
            p_value=0.001,
            verdict="informative",
            whole_row=WholeRowResult(3.0, 2.5, 3.5, p_value),
            changed_by_turning=True,
            warnings=[Caveat("pose_identifies_source", "A shortcut.")],
        )

    kept, lost = correct_for_labels([label(0.002), label(0.003)])
    assert (kept.p_value, kept.whole_row.p_value, kept.verdict) == (0.002, 0.004, "informative")
    assert (lost.verdict, lost.changed_by_turning, lost.warnings) == ("inconclusive", False, [])


def test_a_claim_is_confirmed_by_the_p_value_that_it_rests_on():
    assert policy.screen(report(task=[HEIGHT])).task[0].verdict == "informative"
    doubtful = HEIGHT | {"p_value": 1e-9, "whole_row": whole_row(3.0, 0.005)}
    assert policy.screen(report(task=[doubtful])).task[0].verdict == "inconclusive"


def test_a_biased_source_must_show_again_on_fresh_rows():
    audit = report(global_=whole(by=LABS))
    assert policy.screen(audit, audit) == audit
    fresh = report(global_=whole(by=[bias(0.5, "none", 0.6, value="lab a")]))
    assert policy.screen(audit, fresh).global_.by[0].verdict == "inconclusive"
