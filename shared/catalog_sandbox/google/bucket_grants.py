"""Grants on Cloud Storage buckets, and the permission that each call there requires."""

import re
from typing import NamedTuple

from catalog_sandbox.wire import Request

OBJECT_VIEWER = ("storage.objects.get", "storage.objects.list")
OBJECT_USER = (*OBJECT_VIEWER, "storage.objects.create", "storage.objects.delete")
LEGACY_BUCKET_READER = ("storage.buckets.get", "storage.objects.list")
_UPLOADED_NAME = re.compile(rb'"name"\s*:\s*"([^"]*)"')


class BucketRequirement(NamedTuple):
    permission: str
    bucket: str
    object_name: str = ""  # empty for a call on the bucket, which listing is


class BucketGrant(NamedTuple):
    permissions: tuple[str, ...]
    bucket: str
    prefix: str = ""  # an IAM condition on object names, which no call on the bucket meets

    def meets(self, requirement: BucketRequirement) -> bool:
        return (
            requirement.permission in self.permissions
            and requirement.bucket == self.bucket
            and requirement.object_name.startswith(self.prefix)
        )


def get_bucket_requirement(call: list[str], request: Request) -> BucketRequirement | None:
    """`call` is the HTTP method and then the path's segments. None if nothing is required."""
    match call:
        case ["GET", "storage", "v1", "b", bucket]:
            return BucketRequirement("storage.buckets.get", bucket)
        case ["GET", "storage", "v1", "b", bucket, "o"]:
            return BucketRequirement("storage.objects.list", bucket)
        case ["GET" | "DELETE" as method, *_, "v1", "b", bucket, "o", name]:
            return BucketRequirement(f"storage.objects.{method.lower()}", bucket, name)
        case ["POST", "upload", "storage", "v1", "b", bucket, "o"]:
            in_body = _UPLOADED_NAME.search(request.body)  # the metadata precedes the content
            name = request.query.get("name", [in_body[1].decode() if in_body else ""])[-1]
            return BucketRequirement("storage.objects.create", bucket, name)
    return None
