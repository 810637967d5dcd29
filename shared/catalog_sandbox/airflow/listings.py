"""Selects DAGs and assets, as far as both APIs do it alike."""

from catalog_sandbox.airflow.call import Call
from catalog_sandbox.airflow.errors import ApiError
from catalog_sandbox.airflow.estate import Asset
from catalog_sandbox.airflow.section import Dag


def is_live(call: Call, dag: Dag) -> bool:
    is_spared = call.estate.version == 2 and call.switches.broken_dags_stay_active
    return not dag.stale and (is_spared or not dag.import_error)


def is_broken(dag: Dag) -> bool:
    """Whether an import error is on record. Deleting the file clears it."""
    return dag.import_error and not dag.stale


def readable_dags(call: Call) -> dict[str, Dag]:
    if not (hidden := call.switches.unreadable_dags):
        return call.estate.dags
    return {dag_id: dag for dag_id, dag in call.estate.dags.items() if dag_id not in hidden}


def named_dag(call: Call) -> tuple[str, Dag]:
    dag_id = call.path["dag_id"]
    hidden = call.switches.unreadable_dags
    # A user who may not read all DAGs has no permission for one that does not exist either.
    is_unknown = call.switches.access_checked_first and dag_id not in call.estate.dags
    if dag_id in hidden or (hidden and is_unknown):
        raise ApiError("Forbidden", 403)
    if dag_id not in call.estate.dags:
        raise dag_not_found(dag_id)
    return dag_id, call.estate.dags[dag_id]


def dag_not_found(dag_id: str) -> ApiError:
    return ApiError(f"The Dag with ID: `{dag_id}` was not found", 404)


def matching_dags(call: Call, *, only_live: bool | None) -> list[str]:
    tags, paused = set(call.texts("tags")), call.flag("paused")
    has_errors, pattern = call.flag("has_import_errors"), call.pattern("dag_id_pattern")
    return [
        dag_id
        for dag_id, dag in readable_dags(call).items()
        if (not only_live or is_live(call, dag))
        and (not tags or not tags.isdisjoint(dag.tags))
        and paused in (None, dag.paused)
        and has_errors in (None, dag.import_error)
        and pattern.search(dag_id)
    ]


def matching_assets(call: Call) -> list[Asset]:
    if not call.text("uri_pattern"):
        return call.estate.assets
    pattern = call.pattern("uri_pattern")
    return [asset for asset in call.estate.assets if pattern.search(asset.uri)]


def import_errors(call: Call) -> tuple[list[tuple[int, str]], int]:
    """A page of error ids with their DAGs, and the total."""
    raised = (pair for pair in readable_dags(call).items() if pair[1].import_error)
    errors = [(number, dag_id) for number, (dag_id, dag) in enumerate(raised, 1) if is_broken(dag)]
    orders = ["import_error_id", "filename", *(["id"] if call.estate.version == 3 else [])]
    return call.page("import_errors", errors, dict.fromkeys(orders, tuple)), len(errors)
