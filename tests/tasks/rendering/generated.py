"""Reports drawn at random, with any figures that this release or the first could have stored."""

from hypothesis import strategies as st

from ... import reports

GROUPS = {
    "molecule": ("so3", "o3", "so2-z", "mirror-x", "permutation"),
    "periodic": ("so3",),
    "image": ("c4", "d4", "flip", "so2", "o2"),
    "volume": ("cube", "cube-mirror", "mirror-x"),
}
PARTS = {"periodic": ("cell", "contents"), "image": ("frame",), "volume": ("frame", "spacing")}
SUBGROUPS = {"image": ("flip", "flip-vertical"), "volume": ("mirror-x", "mirror-y")}
TESTS = ("global", "local", "task", "diagnose")
FLAGS = ("changed_by_turning", "pose_identifies_source")
SUBGROUP_P = {"preserved": 1.0, "broken": 1e-8, "inconclusive": 0.3}
one_of = st.sampled_from
significant, chance = one_of([1e-9, 4e-4, 0.006]), one_of([0.02, 0.6])
any_p = significant | chance
# By verdict: the share of the way from guessing to the ceiling, and the p-value.
_BIAS = {
    "strong": (one_of([1.004, 0.6, 0.9]), significant),
    "moderate": (one_of([0.2, 0.5]), significant),
    "weak": (one_of([-0.3, 0.0004, 0.1]), significant),
    "detected": (one_of([-0.1, 0.1]), significant),
    "none": (one_of([-0.05, 0.02]), chance),
    "inconclusive": (one_of([0.0, 0.4]), any_p),
}


@st.composite
def biases(draw, best, **more):
    verdict = draw(one_of(list(_BIAS)) | st.just("none"))
    share, p_value = map(draw, _BIAS[verdict])
    return reports.bias(min(1.0, 0.5 + share * (best - 0.5)), verdict, p_value, **more)


@st.composite
def labels(draw, name):
    verdict = draw(one_of(["informative", "uninformative", "inconclusive"]))
    small, large = st.tuples(one_of([1.0, 1.08]), any_p), st.tuples(st.just(2.5), significant)
    views, more = [draw(small), draw(st.none() | small)], {}
    if verdict == "informative":
        views[draw(one_of([0, 1]))] = draw(large)
        more = dict.fromkeys(draw(one_of([FLAGS[:1], FLAGS[1:], (), FLAGS])), True)
    elif verdict == "inconclusive":
        views[0] = draw(small | large | st.just((None, None)))
        more["advice"] = draw(one_of(["unknown", "careful"]))
        more["reason"] = draw(one_of([None, "t could be as high as 1.2; audit more rows"]))
    if verdict != "informative" and draw(one_of([False, False, True])):
        more["pose_identifies_source"] = True
        if verdict == "inconclusive":
            more["advice"] = draw(one_of(["augment", "unknown"]))
    (t, p_value), second = views
    whole_row = second and reports.whole_row(*second)
    return reports.task(name, t, verdict, p_value, whole_row=whole_row, **more)


@st.composite
def diagnoses(draw, group, is_biased, others):
    verdicts = {
        group: draw(one_of(["broken", "inconclusive", *["preserved"] * (not is_biased)])),
        "c2": draw(one_of(["preserved", "inconclusive"])),
    }
    verdicts = {name: draw(one_of(list(SUBGROUP_P))) for name in others} | verdicts
    tests = [
        {"group": name, "m": 0.6, "p_value": SUBGROUP_P[verdict], "verdict": verdict}
        for name, verdict in verdicts.items()
    ]
    named = {v: [name for name in verdicts if verdicts[name] == v] for v in ("preserved", "broken")}
    if named["preserved"]:
        return reports.diagnosis(tests=tests, **named)
    text = "The tests could not tell which symmetries hold; more independent rows would help."
    return reports.diagnosis(text, tests=tests, augmentation=None, code=None, **named)


@st.composite
def wholes(draw, kind, ceiling):
    parts = [draw(biases(ceiling, part=part)) for part in PARTS.get(kind, ())]
    by = [draw(biases(ceiling, value=f"lab {n}")) for n in range(draw(one_of([0, 0, 2])))]
    by += [{"value": "lab 9", "verdict": "inconclusive"}] * bool(by)
    bits = draw(one_of([None, 0.0, 0.3, 7.3]))
    return draw(biases(ceiling, ceiling=ceiling, parts=parts, by=by, bits=bits))


@st.composite
def shifts(draw, against):
    verdict = draw(one_of(["same", "shifted", "inconclusive"]))
    gap, p_value = (0.45, draw(significant)) if verdict == "shifted" else (0.02, draw(chance))
    return {
        "against": against,
        "verdict": verdict,
        "gap": gap,
        "low": gap - 0.04,
        "high": gap + 0.04,
        "p_value": draw(any_p) if verdict == "inconclusive" else p_value,
        "train_wins": 0.9,
        "other_wins": 0.9 - gap,
        "covered": verdict == "same" and draw(st.booleans()),
    }


@st.composite
def any_report(draw):
    kind = draw(one_of(list(GROUPS)))
    group, ceiling = draw(one_of(GROUPS[kind])), draw(one_of([0.75, 0.875, 0.996, 1.0]))
    left_out = draw(st.sets(one_of(TESTS), max_size=3) | st.just(set()))
    tests = [name for name in TESTS if name not in left_out]
    whole = draw(wholes(kind, ceiling)) if "global" in tests else None
    is_biased = whole and whole["verdict"] not in ("none", "inconclusive")
    unit = "pixels" if kind == "image" else "bonds"
    names = ["cv", "gap"][: draw(one_of([1, 2, 0])) if "task" in tests else 0]
    warnings = {
        "pose_identifies_source": "It is no reason to avoid augmentation.",
        "turned_copies": "The data is already augmented.",
        "low_power": "The verdict is open: m is high but not significant; audit more rows.",
        **({"shrunk": "The images were reduced to 32 pixels."} if kind == "image" else {}),
    }
    subgroups = SUBGROUPS.get(kind, ())
    codes = draw(st.lists(one_of(list(warnings)), unique=True))
    return reports.report(
        group=group,
        dataset={
            "kind": kind,
            "rows_used": 600,
            "rows_skipped": draw(one_of([0, 5])),
            "rows_total": draw(one_of([605, 40_000, None])),
            "other_configs": draw(one_of([[], ["aspirin"]])),
            "other_splits": draw(one_of([[], ["validation"]])),
        },
        settings={"tests": tests},
        global_=whole,
        local=[draw(biases(ceiling, scale=4, scale_unit=unit))] if "local" in tests else [],
        task=[draw(labels(name)) for name in names],
        diagnosis=draw(diagnoses(group, is_biased, subgroups)) if "diagnose" in tests else None,
        shift=[draw(shifts(name)) for name in draw(one_of([(), ("test",), ("test", "hard")]))],
        trials=[reports.trial("cv", a) for a in draw(one_of([(), (), (0.5,), (2.0,)])) if names],
        warnings=[{"code": code, "message": warnings[code]} for code in codes],
    ).readvised()
