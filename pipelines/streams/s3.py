"""S3, where every character of a key is part of its name. Importing this loads botocore."""

from s3fs import S3FileSystem


class S3(S3FileSystem):  # type: ignore[misc]
    def split_path(self, path: str) -> tuple[str, str, None]:
        """s3fs would cut a key at `?versionId=`, and so read or replace another object."""
        bucket, key, _ = super().split_path(path.replace("?", "\0"))
        return bucket, key.replace("\0", "?"), None
