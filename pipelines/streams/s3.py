"""S3 as every store that speaks it takes it. Importing this loads botocore."""

import os
from typing import Any

from s3fs import S3FileSystem

_CHECKSUMS = ("request_checksum_calculation", "response_checksum_validation")


class S3(S3FileSystem):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        # Aliyun OSS and Google refuse the checksums that botocore adds unasked.
        unset = (name for name in _CHECKSUMS if f"AWS_{name.upper()}" not in os.environ)
        config = dict.fromkeys(unset, "when_required") | (options.pop("config_kwargs", None) or {})
        # Cloudflare R2 refuses parts of unequal size.
        super().__init__(config_kwargs=config, **{"fixed_upload_size": True} | options)

    def split_path(self, path: str) -> tuple[str, str, None]:
        """s3fs would cut a key at `?versionId=`, and so read or replace another object."""
        bucket, key, _ = super().split_path(path.replace("?", "\0"))
        return bucket, key.replace("\0", "?"), None
