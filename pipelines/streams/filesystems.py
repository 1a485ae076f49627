"""From an address to the fsspec file system that serves it."""

from typing import Any

# fsspec would read `::` in their paths as a chain of file systems.
_NEVER_CHAINED = ("file", "gs", "gcs", "oss")


def filesystem_of(address: str) -> tuple[Any, str]:
    """The file system of a URL or a local path, and the path in it. A key is only a name."""
    import fsspec

    # Others write there too, so a remembered listing would be wrong.
    options = {"use_listings_cache": False}
    protocol = address.partition("://")[0] if "://" in address else "file"
    if protocol in ("s3", "s3a"):
        from purify.pipelines.streams.s3 import S3

        filesystem = S3(**options)
    elif protocol in _NEVER_CHAINED:
        filesystem = fsspec.filesystem(protocol, **options)
    else:
        filesystem, path = fsspec.core.url_to_fs(address, **options)
        return filesystem, path
    return filesystem, filesystem._strip_protocol(address)
