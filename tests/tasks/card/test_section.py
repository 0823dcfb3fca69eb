import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from symaudit.symmetry.errors import InputError
from symaudit.tasks.card import Entry, Key, escaping, read_entries, write_entries
from symaudit.tasks.publishing.changes import Edit
from symaudit.tasks.report import Report

from ...reports import (
    bias,
    classes,
    diagnosis,
    hostile_report,
    portrait,
    report,
    scale,
    task,
    trial,
    whole,
)

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
FROZEN = Path(__file__).parents[1] / "format_1"
OWNER = b"---\nlicense: mit\n---\n# Molecules\n"
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


class Rendered(HTMLParser):
    """The tags, addresses and visible text of some Markdown."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(MARKDOWN.render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def card_of(*reports, card=b""):
    for each in reports:
        card = Edit([each]).card_after(card)
    return card


def visible(card):
    return Rendered(card.decode()).text


def only_entry(card):
    [entry] = read_entries(card).values()
    return entry.combined()


def test_the_section_has_verdict_table_advice_command_and_citation_in_that_order():
    text = " ".join(visible(card_of(report())).split())
    parts = [
        "Symmetry bias In the train split: Strong bias in how the molecules are oriented.",
        "Training on copies rotated at random (augmentation) is a sound default",
        "Whole molecules Strong bias m = 0.930 (0.920 to 0.940) < 0.001",
        "Patches of 1 bond At least moderate bias",
        "Label cv No pose signal detected (t under 1.2) t = 1.03 (0.99 to 1.07) 0.2",
        "Advice. The pose showed little or no power to predict the label 'cv'.",
        "10,000 of 40,000 rows of default / train at revision aaaaaaaaaaaa",
        f"symaudit run owner/molecules --config default --split train --revision {'a' * 40}",
        "arXiv:2510.01349",
    ]
    positions = [text.index(part) for part in parts]
    assert positions == sorted(positions)
    assert positions[0] == 0


def test_our_own_words_are_ascii_so_they_suit_a_card_in_any_encoding():
    assert card_of(report(), report(group="o3"), report(group="so2-z")).isascii()


def test_nothing_about_one_run_reaches_the_card():
    other_run = report(created="2027", device="cuda", cached=True, mlflow_run_id="1", pr_url="u")
    assert card_of(other_run) == card_of(report())


VARIANTS = [
    report(),
    report(dataset={"config": "Default"}),
    report(dataset={"split": "test", "revision": "c" * 40}),
    report(group="o3"),
    report(settings={"atoms": "tags=2"}),
    report(settings={"origin": "stored"}),
    report(settings={"ordered": True}),
]


def test_each_thing_audited_has_its_own_entry_heading_folder_and_revision():
    card = card_of(*VARIANTS)
    entries = read_entries(card)
    assert entries == {Key.of(each): Entry.of(each) for each in VARIANTS}
    assert len({key.slug.lower() for key in entries}) == len(VARIANTS)
    assert len(set(re.findall(rb"^### .*", card, re.MULTILINE))) == len(VARIANTS)
    assert visible(card).count("at revision cccccccccccc") == 1


@settings(quick, max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(VARIANTS), st.booleans()), max_size=8))
def test_the_card_depends_only_on_the_entries_left(history):
    original = OWNER.replace(b"\n", b"\r\n")
    card, left = original, {}
    for each, remove in history:
        card = Edit([each], remove).card_after(card)
        left[Key.of(each)] = None if remove else Entry.of(each)
    assert card == write_entries(original, {key: entry for key, entry in left.items() if entry})


def test_a_run_of_fewer_tests_keeps_the_earlier_results_and_their_command():
    later = report(settings={"tests": ["global"], "seed": 7}, global_=whole(0.9), local=[], task=[])
    card = card_of(report(), later)
    merged = only_entry(card)
    assert (merged.global_.m, merged.local, merged.task) == (0.9, report().local, report().task)
    assert re.findall(r"--seed \d.*", visible(card)) == ["--seed 0", "--seed 7 --tests global"]


def test_a_new_label_joins_the_others_and_the_advice_follows_the_most_cautious():
    dipole = report(global_=None, local=[], task=[task("dipole", 3.2, "informative", 1e-9)])
    merged = only_entry(card_of(report(), dipole))
    assert [each.label for each in merged.task] == ["cv", "dipole"]
    assert merged.advice.same_poses == "careful"
    assert only_entry(card_of(dipole, report())).advice.same_poses == "careful"


def test_a_trial_adds_its_row_and_command_and_keeps_the_audit():
    audit = report(diagnosis=diagnosis(), global_=whole(per_class=classes(a=0.6, b=0.9)))
    tried = report(settings={"tests": ["global", "task"], "labels": ["cv"]}, local=[])
    tried = Report.model_validate(dict(tried) | {"trials": [trial()]})
    card = card_of(audit, tried)
    text = " ".join(visible(card).split())
    for part in (
        "Patches of 1 bond",
        "Highest class, b",
        "Small models for cv Augmentation helped",
        "mean absolute error 0.500 (0.450 to 0.550) with it, 1.00 (0.900 to 1.10) without",
        "Symmetries. Upright along z.",
        "Augmenting with spins about z",
    ):
        assert part in text
    assert re.findall(r"symaudit (\w+) owner", text) == ["run", "trial"]
    assert "--tests" not in text
    assert card_of(audit, tried, card=card) == card


def test_a_trial_and_a_diagnosis_stand_until_they_are_redone_or_the_data_changes():
    first = report(diagnosis=diagnosis(), trials=[trial(), trial("gap")])
    card = card_of(first, report(global_=whole(0.9), trials=[trial("gap", 2.0)]))
    merged = only_entry(card)
    assert merged.diagnosis.tests == first.diagnosis.tests
    assert [(t.label, t.augmentation) for t in merged.trials] == [("cv", "helps"), ("gap", "hurts")]
    redone = report(global_=None, local=[], task=[], diagnosis=diagnosis("Upright along y."))
    assert only_entry(card_of(redone, card=card)).diagnosis.tests == redone.diagnosis.tests
    assert "Upright along y." in visible(card_of(redone))
    later = report(dataset={"fingerprint": "c" * 64})
    assert card_of(later, card=card) == card_of(later)


def test_a_replaced_verdict_takes_its_explanation_with_it():
    why = {"code": "low_power", "message": "The verdict is inconclusive."}
    head = {"code": "head", "message": "Only the first rows were read."}
    first = report(global_=whole(0.5, "inconclusive", 0.3), warnings=[why, head])
    assert why["message"] in visible(card_of(first, report(global_=None, local=[scale(1)])))
    text = visible(card_of(first, report(local=[], task=[])))
    assert (why["message"] in text, head["message"] in text) == (False, True)


def test_a_group_is_not_called_preserved_beside_a_bias_in_it():
    kept = diagnosis("Free to turn.", preserved=["so3"], broken=[], augmentation="any rotation")
    few_rows = report(global_=None, local=[], task=[], diagnosis=kept)
    assert "Free to turn." in visible(card_of(few_rows, report(global_=whole(0.5, "none", 0.3))))
    for card in (card_of(few_rows, report()), card_of(report(), few_rows)):
        assert not re.search("Free to turn|any rotation", visible(card))
        assert card_of(few_rows, report(), card=card) == card


def test_the_portrait_stays_out_of_the_card():
    assert card_of(report(portrait=portrait())) == card_of(report())


def test_a_run_that_is_wholly_replaced_leaves_no_trace():
    first = report(global_=whole(0.7), warnings=[{"code": "offset", "message": "Off centre."}])
    assert card_of(first, report()) == card_of(report())


@pytest.mark.parametrize("change", [{"fingerprint": "c" * 64}, {"columns": {"positions": "xyz"}}])
def test_other_data_drops_the_earlier_results(change):
    later = report(dataset=change, local=[], task=[])
    assert card_of(report(), later) == card_of(later)


def test_known_results_change_nothing_whatever_the_revision_and_release():
    card = card_of(report(global_=whole(per_class=classes(a=0.6, b=0.7, c=0.9))))
    reworded = card.replace(b"How to read this", b"Legend")
    again = report(version="9", dataset={"revision": "d" * 40}, local=[], task=[])
    assert card_of(again, card=reworded) == reworded


def test_a_thousand_classes_keep_the_card_small():
    many = classes(**{f"class {n}": 0.5 + n / 2500 for n in range(1000)})
    card = card_of(report(global_=whole(per_class=many)))
    assert len(card) < 6000
    assert "Highest class, class 999" in visible(card)


def folded(card):
    """The lines that show before anything is opened."""
    text = re.sub(r"(?s)</summary>.*</details>|<!--.*?-->", "", card.decode())
    return [line for line in text.splitlines() if line]


def lab(config, split, m=0.93, verdict="strong", **more):
    held = {"other_configs": ["a", "b", "c", "notes"], "other_splits": ["train", "test", "val"]}
    place = {"config": config, "split": split, **held}
    return report(dataset=place, **{"global_": whole(m, verdict), "local": []} | more)


SIX = [
    lab("a", "train", 0.5, "none"),
    lab("a", "test", 0.5, "none", local=[scale(1)]),
    lab("b", "train", 0.82, "moderate", task=[task("gap", 3.0, "informative", 1e-9)]),
    lab("b", "test", warnings=[{"code": "head", "message": "Only the first rows were read."}]),
    lab("c", "train", global_=whole(0.52, "inconclusive", 0.2)),
    lab("c", "test", 0.5, "none"),
]


def test_six_entries_fold_to_two_sentences_and_one_table_that_leaves_no_split_out():
    card = card_of(*SIX)
    heading, found, action, head, _, *rows, fold = folded(card)
    assert len(folded(card)) <= 25
    assert heading == "## Symmetry bias"
    assert found == (
        "**Of the 6 splits audited, a bias in how the molecules are oriented was found in 2, "
        "the pose shows in another way in 1, no bias was detected in 2 and the question stays "
        "open for 1.**"
    )
    assert action.startswith("For `b` / `train`: compare training with and without")
    assert head.startswith("| Config | Split | Result | m ")
    cells = {tuple(row.replace("`", "")[2:].split(" | ")[:3]) for row in rows}
    assert len(cells) == len(rows)
    assert cells == {
        ("a", "train", "No bias detected"),
        ("a", "test", "No bias detected"),
        ("b", "train", "At least moderate bias"),
        ("b", "test", "Strong bias"),
        ("c", "train", "Inconclusive"),
        ("c", "test", "No bias detected"),
        *((config, "val", "Not audited") for config in "abc"),
        ("notes", "all", "Not audited"),
    }
    assert "small patches of them are biased" in rows[1]
    assert fold.endswith("with 2 notes on the data and the audit")
    assert Rendered(card.decode()).tags.count("details") == 1
    assert "Note: Only the first rows were read." in visible(card)


def test_many_configs_without_an_entry_share_a_row():
    card = card_of(*SIX, report(dataset={"other_configs": [f"lab{n}" for n in range(50)]}))
    *_, last, _ = folded(card)
    assert len(folded(card)) <= 25
    assert re.fullmatch(r"\| `lab\d+`, .* and others \|  \| Not audited[ |]*", last)


def test_splits_that_agree_share_their_sentence():
    _, found, action, *_ = folded(card_of(lab("a", "train"), lab("a", "test")))
    assert found.startswith("**In each of the 2 splits audited: Strong bias in how")
    assert action.startswith("Training on copies")


def test_markup_in_names_changes_nothing_but_text():
    hostile = hostile_report()
    tame = hostile_report("a" * 200)
    card = card_of(hostile, report())
    seen, expected = Rendered(card.decode()), Rendered(card_of(tame, report()).decode())
    assert seen.tags == expected.tags
    assert all(link.startswith((".symaudit/", "https://arxiv.org/")) for link in seen.addresses)
    assert card.count(b"symaudit:end -->") == 1
    assert b"<script" not in card
    assert read_entries(card)[Key.of(hostile)] == Entry.of(hostile)


@quick
@given(st.text("a1 _*`~[]()<>!&;#|\\$:./@-=\"'é", min_size=1, max_size=40).filter(str.strip))
def test_foreign_text_is_shown_as_it_is(words):
    seen = Rendered(f"| x {escaping.text(words)} | {escaping.name(words)} |\n| - | - |")
    assert seen.tags == ["table", "thead", "tr", "th", "th", "code"]
    assert seen.text.split() == ["x", *words.split(), *words.split()]


@pytest.mark.parametrize("words", ["https://a.example", "www.a.co", "me@a.co", ":smile:", "$$x$$"])
def test_what_the_hub_would_link_or_typeset_is_broken_up(words):
    assert not re.search(r"://|www\.|@|:\w+:|\$", escaping.text(words))


@settings(quick, max_examples=40)
@given(st.text(max_size=20))
def test_any_name_is_recovered_from_the_section(name):
    named = report(dataset={"config": name}, task=[task(name)])
    assert read_entries(card_of(named)) == {Key.of(named): Entry.of(named)}


def test_damaged_data_is_refused_rather_than_dropped():
    card = card_of(report(), card=OWNER)
    line = next(n for n, text in enumerate(card.splitlines(), 1) if b"symaudit:data" in text)
    with pytest.raises(InputError, match=f"line {line} of README.md is damaged"):
        read_entries(card.replace(b'"dataset":', b'"dataset"'))
    with pytest.raises(InputError, match="format 2; upgrade"):
        read_entries(card.replace(b'"format":1', b'"format":2'))


def test_entries_of_a_later_release_are_kept_whole():
    future = report(
        group="e3",
        dataset={"kind": "mesh", "shards": 3},
        global_=whole(verdict="extreme", parts=[bias(part="surface")]),
        local=[scale(4, verdict="odd")],
        novelty={"a": [1]},
    )
    card = card_of(future, report())
    assert read_entries(card)[Key.of(future)].combined().published() == future.published()
    assert 'Verdict "extreme"' in visible(card)


def test_a_card_of_format_1_still_opens():
    card = (FROZEN / "card.md").read_bytes()
    stored = Report.read(FROZEN / "report.json")
    assert read_entries(card).keys() == {Key.of(stored)}
    assert Key.of(stored).slug.encode() in card
    assert Edit([stored]).card_after(card) == card
    assert Edit([stored], remove=True).card_after(card) == OWNER
