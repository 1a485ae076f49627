"""What the releases after 0.1 stored opens whole too: the same tests, on their snapshots."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.release.test_snapshots import (  # noqa: F401
    test_its_database_and_store_are_served,
    test_its_student_judges_as_it_did,
    test_its_verdicts_are_not_paid_for_again,
)


@pytest.fixture(params=["0.2.0", "0.3.0"])
def facts(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "facts.json").read_text())
