import gzip

import pytest


@pytest.fixture
def file(tmp_path):
    def write(content, name="facts.csv"):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write
