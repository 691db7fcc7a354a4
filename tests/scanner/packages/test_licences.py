import pytest

from scanner.packages.licences import read_classifiers, read_licence


@pytest.mark.parametrize(
    ("stated", "text", "approved"),
    [
        ("mit", "MIT", True),
        ("Apache License, Version 2.0", "Apache-2.0", True),
        ("Apache 2.0", "Apache-2.0", True),
        ("MIT License\n\nCopyright (c) 2026", "MIT", True),
        ("(BUSL-1.1 OR MIT)", "(BUSL-1.1 OR MIT)", True),
        ("MIT AND (BUSL-1.1 OR SSPL-1.0)", "MIT AND (BUSL-1.1 OR SSPL-1.0)", False),
        ("Apache-2.0 WITH LLVM-exception", "Apache-2.0 WITH LLVM-exception", True),
        ("UNLICENSED", "UNLICENSED", False),
        ("Unlicense", "Unlicense", True),
        ("LicenseRef-Ours", "LicenseRef-Ours", None),
        ("SEE LICENSE IN LICENSE", "SEE LICENSE IN LICENSE", None),
        ("License", "License", None),
        ("()", "()", None),
        ("", "", None),
    ],
)
def test_a_statement_is_read(stated, text, approved):
    assert read_licence(stated) == (text, approved)


def test_a_classifier_may_approve_a_whole_family():
    assert read_classifiers(["Topic :: X", "License :: OSI Approved :: BSD License"]) == ("BSD License", True)
    assert read_classifiers(["License :: Other/Proprietary License"]).osi_approved is False
    assert read_classifiers([]) == ("", None)
