from symaudit.tasks.loading import Target
from symaudit.tasks.report.naming import folder_names


def test_folder_names_are_plain_and_distinct():
    targets = [
        Target(source, location, config, "train", None, "")
        for source, location, config in [
            ("/a/digits.parquet", "file", "default"),
            ("/b/Digits.csv", "file", "default"),
            ("/a/qm9.xyz.gz", "file", "default"),
            ("lab/rmd17", "hub", "../aspirin"),
            ("/a/...", "folder", "default"),
        ]
    ]
    names = ["digits", "Digits-2", "qm9-xyz", "lab-rmd17-aspirin", "dataset"]
    assert folder_names(targets) == names
