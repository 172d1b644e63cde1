import tempfile

import pytest


@pytest.fixture(autouse=True)
def _desyncs_in_a_folder_of_the_test(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
