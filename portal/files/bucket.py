"""Storage in an S3-compatible bucket, where a file appears whole or not at all by nature."""

from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            # Fail soon: a job retries by itself, and a person would rather be told.
            "client_config": Config(connect_timeout=3, read_timeout=30, retries={"total_max_attempts": 2}),
            # Otherwise a file that is opened is held whole in memory.
            "max_memory_size": 8 * 1024**2,
        }

    def check(self) -> None:
        """Raise unless the bucket answers."""
        self.connection.meta.client.head_bucket(Bucket=self.bucket_name)
