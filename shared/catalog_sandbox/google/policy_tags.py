"""Data Catalog's PolicyTagManager."""

from typing import Any

from google.cloud.datacatalog_v1 import types

from catalog_sandbox.google.calls import NamePattern, Paging
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.section import Project, stable_number
from catalog_sandbox.rpc import Methods, Rpc, not_found

_TAXONOMY = NamePattern("projects/*/locations/*/taxonomies/*")
_POLICY_TAG = NamePattern("projects/*/locations/*/taxonomies/*/policyTags/*")
_PAGES = Paging(default=50, maximum=1000)


def policy_tag_name(project_id: str, project: Project, reference: str) -> str:
    """The resource name for a scenario's `taxonomy/tag`. It holds no trace of the display name."""
    key = reference.partition("/")[0]
    return (
        f"projects/{project_id}/locations/{project.taxonomies[key].location}"
        f"/taxonomies/{stable_number(project_id, key, digits=19)}"
        f"/policyTags/{stable_number(project_id, reference, digits=19)}"
    )


class PolicyTags:
    def __init__(self, estate: Estate) -> None:
        self._estate = estate

    def methods(self) -> Methods:
        service = "/google.cloud.datacatalog.v1.PolicyTagManager"
        return {
            f"{service}/ListPolicyTags": Rpc(types.ListPolicyTagsRequest.pb(), self._list),
            f"{service}/GetPolicyTag": Rpc(types.GetPolicyTagRequest.pb(), self._get),
        }

    def _list(self, request: Any) -> Any:
        tags = self._tags(*_TAXONOMY.parse(request.parent))
        page, token = _PAGES.of_request(request, tags, lambda tag: str(tag.name))
        return types.ListPolicyTagsResponse.pb()(policy_tags=page, next_page_token=token)

    def _get(self, request: Any) -> Any:
        *taxonomy, tag_id = _POLICY_TAG.parse(request.name)
        for tag in self._tags(*taxonomy):
            if tag.name.endswith(f"/{tag_id}"):
                return tag
        raise not_found(request.name)

    def _tags(self, id_or_number: str, location: str, taxonomy_id: str) -> list[Any]:
        contents = self._estate.contents
        project_id = contents.project_at(id_or_number, location).id
        project = contents.section.projects[project_id]
        for key, taxonomy in project.taxonomies.items():
            its_id = stable_number(project_id, key, digits=19)
            if (taxonomy.location, its_id) == (location, taxonomy_id):
                names = {
                    policy_tag_name(project_id, project, f"{key}/{tag}"): display_name
                    for tag, display_name in taxonomy.tags.items()
                }
                if contents.switches.policy_tags_use_number:  # BigQuery keeps the project id
                    prefix = f"projects/{contents.project(project_id).number}/"
                    names = {prefix + name.split("/", 2)[2]: shown for name, shown in names.items()}
                return [
                    types.PolicyTag.pb()(name=name, display_name=display_name)
                    for name, display_name in sorted(names.items())
                ]
        raise not_found(f"projects/{id_or_number}/locations/{location}/taxonomies/{taxonomy_id}")
