import pytest

from tests.support.command import run_purify


@pytest.mark.slow
def test_a_key_is_only_a_name(s3_server, s3_bucket):
    bucket = s3_server.folder / s3_bucket.url.removeprefix("s3://")
    names = ["a.txt", "a.txt?versionId=1", "std::vector.txt", "why?.txt", "#1 100%25.txt"]
    (bucket / "in?").mkdir()
    for name in names:
        (bucket / "in?" / name).write_text(f"{name}\nJUNK\n")
    source, output = f"{s3_bucket.url}/in?", f"{s3_bucket.url}/o::ut/"
    done = run_purify("clean", source, "-o", output, "--judge=rules", "--drop=JUNK")
    assert done.returncode == 0
    assert sorted(path.read_text() for path in (bucket / "o::ut").iterdir()) == [
        f"{name}\n" for name in sorted(names)
    ]
