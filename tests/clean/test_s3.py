import pytest

from purify.db.store import Store
from purify.pipelines.runner.sources import list_input
from purify.pipelines.streams.filesystems import filesystem_of
from purify.pipelines.streams.filters import FileFilter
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


def test_other_stores_get_what_they_take(s3_server, s3_bucket):
    """Parts of one size, no added checksums, and no listing from memory."""
    filesystem, root = filesystem_of(s3_bucket.url)
    sent = []

    def note(request, **_):
        sent.append({name.lower(): value for name, value in request.headers.items()})

    filesystem.s3.meta.events.register("before-send.s3.UploadPart", note)
    with Store(s3_bucket.url).draft("large") as draft:
        for size in (9 << 20, 10 << 20):
            draft.write(bytes(size))
        draft.publish()
    assert [int(each["content-length"]) >> 20 for each in sent] == [8, 8, 3]
    assert not [name for each in sent for name in each if "checksum" in name]

    assert len(list_input(s3_bucket.url, FileFilter()).sources) == 1
    s3_bucket.filesystem().pipe_file(f"{root}/new.txt", b"new")
    assert len(list_input(s3_bucket.url, FileFilter()).sources) == 2
