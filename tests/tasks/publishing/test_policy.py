import json

import pytest

from symaudit.tasks.publishing import (
    may_publish_to,
    own_namespaces,
    policy,
    publish,
    screen,
    withheld_reason,
)

from ...reports import bias, diagnosis, report, scale, task, whole

NO_BIAS = report(global_=whole(0.5, "none", 0.4), local=[])


def test_the_tokens_namespaces_are_those_it_may_write_to(remote, monkeypatch):
    roles = {"Lab": "admin", "team": "write", "crowd": "contributor", "fans": "read"}
    me = {"name": "Me", "orgs": [{"name": name, "roleInOrg": role} for name, role in roles.items()]}
    remote.answer_once("whoami", 200, json.dumps(me).encode())
    assert own_namespaces() == {"me", "lab", "team"}
    monkeypatch.setenv("HF_TOKEN", "stub-read")
    assert not may_publish_to("owner/set", own_namespaces())
    assert may_publish_to("owner/set", [*own_namespaces(), "OWNER"])
    assert not may_publish_to("owner-2/set", ["owner"])


@pytest.mark.parametrize("verdict", ["strong", "moderate", "weak", "detected"])
def test_a_bias_needs_p_of_a_thousandth(verdict):
    assert withheld_reason(report(global_=whole(verdict=verdict, p_value=0.001))) is None
    assert "0.002 is above" in withheld_reason(
        report(global_=whole(verdict=verdict, p_value=0.002))
    )


def test_a_bias_must_show_again_on_fresh_rows():
    assert withheld_reason(report(), report(global_=whole(0.6, "weak", 0.008))) is None
    assert "fresh rows" in withheld_reason(report(), NO_BIAS)
    assert withheld_reason(NO_BIAS, report()) is None


@pytest.mark.parametrize(
    ("audited", "needed"),
    [
        (report(), ["global", "local"]),
        (report(dataset={"rows_total": None}), ["global", "local"]),
        (report(dataset={"rows_total": 10_000}), []),
        (report(dataset={"rows_total": 10_500, "rows_skipped": 500}), []),
        (report(global_=whole(p_value=0.005)), []),
        (NO_BIAS, []),
        (report(global_=None, local=[], task=[task("mu", 2, "informative", 1e-5)]), ["task"]),
        (report(global_=whole(0.5, "none", 0.4, parts=[bias(part="cell")]), local=[]), ["global"]),
        (report(global_=NO_BIAS.global_, local=[], diagnosis=diagnosis()), ["diagnose"]),
        (report(local=[], diagnosis=diagnosis(p_value=0.005)), ["global"]),
    ],
)
def test_only_a_publishable_finding_with_rows_left_is_confirmed(audited, needed):
    assert policy.tests_to_confirm(audited) == needed


def test_lesser_findings_that_fall_short_are_shown_as_inconclusive():
    audited = report(
        global_=whole(parts=[bias(part="cell"), bias(0.6, "weak", 0.004, part="contents")]),
        local=[scale(1, 0.52, "weak", 0.005), scale(2), scale(3, 0.8)],
        task=[task(), task("dipole", 2.0, "informative", 1e-6)],
    )
    fresh = report(global_=audited.global_, local=[scale(1), scale(2), scale(3, 0.5, "none", 0.3)])
    screened = screen(audited, fresh)
    assert [part.verdict for part in screened.global_.parts] == ["strong", "inconclusive"]
    assert [each.verdict for each in screened.local] == ["inconclusive", "strong", "inconclusive"]
    assert [each.verdict for each in screened.task] == ["uninformative", "inconclusive"]
    assert (screened.global_.verdict, screened.advice.same_poses) == ("strong", "unknown")
    assert [warning.code for warning in screened.warnings] == ["unconfirmed"]
    assert screen(screened) == screened
    assert screen(report(), report()) == report()


def test_a_diagnosis_that_rests_on_a_doubtful_break_is_left_out():
    audited = report(diagnosis=diagnosis())
    assert screen(audited, audited) == audited
    for screened in (screen(report(diagnosis=diagnosis(p_value=0.005))), screen(audited, report())):
        assert (screened.diagnosis, screened.global_.verdict) == (None, "strong")
        assert "spins about z" not in screened.advice.text


def test_a_symmetry_that_the_fresh_rows_break_is_not_published_as_preserved():
    fresh = report(diagnosis=diagnosis(preserved=[], broken=["so3", "so2-z"]))
    assert screen(report(diagnosis=diagnosis()), fresh).diagnosis is None


def test_publishing_unattended_applies_the_level_by_itself(remote):
    marginal = remote.report(global_=whole(0.52, "weak", 0.005))
    assert (publish(marginal, "pr", unattended=True).outcome, remote.pulls()) == ("withheld", [])
    publish(remote.report(local=[scale(1, 0.52, "weak", 0.005)]), "pr", unattended=True)
    assert b"| Patches of 1 bond | Inconclusive: significant here, but not" in remote.read(
        "refs/pr/1"
    )
