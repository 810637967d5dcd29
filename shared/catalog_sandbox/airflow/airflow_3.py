"""The replies of Airflow 3, under /api/v2."""

from operator import attrgetter, itemgetter
from uuid import NAMESPACE_URL, uuid5

from catalog_sandbox.airflow import dag_files, listings, schedules
from catalog_sandbox.airflow.call import PAGING, Call, Json, Route
from catalog_sandbox.airflow.estate import Asset
from catalog_sandbox.airflow.section import Alias, Dag
from catalog_sandbox.wire import Response

_TIME = "2026-01-01T00:00:00Z"
_TIMES = {"created_at": _TIME, "updated_at": _TIME}
_BUNDLE = "dags-folder"
_DAG_DEFAULTS: Json = {
    **dict.fromkeys(("allowed_run_types", "bundle_version", "last_expired", "last_parse_duration")),
    **dict.fromkeys(("next_dagrun_data_interval_end", "next_dagrun_data_interval_start")),
    **dict.fromkeys(("next_dagrun_logical_date", "next_dagrun_run_after")),
    "bundle_name": _BUNDLE,
    "has_task_concurrency_limits": False,
    "last_parsed_time": _TIME,
    "max_active_runs": 16,
    "max_active_tasks": 16,
    "max_consecutive_failed_dag_runs": 0,
    "timetable_partitioned": False,
}
_DETAIL_DEFAULTS: Json = {
    **dict.fromkeys(("dag_run_timeout", "end_date", "rerun_with_latest_version")),
    **dict.fromkeys(("team_name", "template_search_path")),
    **dict.fromkeys(("catchup", "is_favorite", "render_template_as_native_obj"), False),
    "active_runs_count": 0,
    "concurrency": 16,
    "last_parsed": _TIME,
    "owner_links": {},
    "params": {},
    "start_date": _TIME,
    "timezone": "UTC",
}


def error(status: int, message: str) -> Response:
    return Response.json({"detail": message}, status)


def _version(call: Call) -> Json:
    return {"version": "3.0.0" if call.switches.replies_of_3_0 else "3.4.1", "git_version": ""}


def _health(_call: Call) -> Json:
    """Nothing but the API server runs."""
    down = {"status": "unhealthy", "detailed_status": "down", "instances": None}
    parts = ("scheduler", "triggerer", "dag_processor")
    return {
        "metadatabase": {"status": "healthy"},
        **{part: {**down, f"latest_{part}_heartbeat": None} for part in parts},
    }


def _dags(call: Call) -> Json:
    found = listings.matching_dags(call, only_live=call.flag("exclude_stale", default=True))
    page = call.page("dags", found, {"dag_id": str})
    rows = [_dag_row(call, dag_id, call.estate.dags[dag_id]) for dag_id in page]
    return {"dags": rows, "total_entries": len(found)}


def _dag(call: Call) -> Json:
    return _dag_row(call, *listings.named_dag(call))


def _dag_row(call: Call, dag_id: str, dag: Dag) -> Json:
    names = {"dag_id": dag_id, "dag_display_name": dag.display_name or dag_id}
    return {
        **names,
        "description": dag.description,
        "owners": [owner.strip() for owner in dag.owner.split(",")],
        "tags": [{"name": tag, **names} for tag in sorted(set(dag.tags))],
        "is_paused": dag.paused,
        "scheduling_state": "paused" if dag.paused else "active",
        "is_stale": not listings.is_live(call, dag),
        "has_import_errors": dag.import_error,
        "fileloc": dag_files.file_path(dag_id),
        "relative_fileloc": dag_files.file_name(dag_id),
        "file_token": dag_files.file_token(dag_id),
        "timetable_summary": schedules.summary(dag),
        "timetable_description": schedules.description(dag, version=3),
        "timetable_periodic": schedules.is_periodic(dag),
        "is_backfillable": schedules.is_periodic(dag),
        **_DAG_DEFAULTS,
    }


def _details(call: Call) -> Json:
    dag_id, dag = listings.named_dag(call)
    row = _dag_row(call, dag_id, dag)
    triggers = [_trigger(call, reference) for reference in dag.triggers]
    return {
        **row,
        "doc_md": dag.doc_md,
        "asset_expression": {"all": triggers} if triggers else None,
        "default_args": {"owner": dag.owner},
        "is_paused_upon_creation": dag.paused,
        "latest_dag_version": {
            "id": uuid5(NAMESPACE_URL, dag_id),
            "version_number": 1,
            "created_at": _TIME,
            "bundle_url": None,
            **{key: row[key] for key in ("dag_id", "dag_display_name")},
            **{key: row[key] for key in ("bundle_name", "bundle_version")},
        },
        **_DETAIL_DEFAULTS,
    }


def _trigger(call: Call, reference: str | Alias) -> Json:
    if isinstance(reference, Alias):
        return {"alias": {"name": reference.alias, "group": "asset"}}
    return {"asset": {**_identity(call.estate.asset(reference)), "hidden": False}}


def _tasks(call: Call) -> Json:
    _dag_id, dag = listings.named_dag(call)
    module = "airflow.providers.standard.operators.empty"
    return dag_files.tasks(dag, module, start_date=_TIME, retry_exponential_backoff=0.0)


def _tags(call: Call) -> Json:
    tags = sorted({tag for dag in listings.readable_dags(call).values() for tag in dag.tags})
    return {"tags": call.page("tags", tags, {"name": str}), "total_entries": len(tags)}


def _assets(call: Call) -> Json:
    found = listings.matching_assets(call)
    if call.flag("only_active", default=True):
        found = [asset for asset in found if asset.is_active]
    page = call.page("assets", found, {name: attrgetter(name) for name in ("id", "name", "uri")})
    return {"assets": [_asset_row(call, asset) for asset in page], "total_entries": len(found)}


def _identity(asset: Asset) -> Json:
    return {"id": asset.id, "name": asset.name, "uri": asset.uri, "group": asset.group}


def _asset_row(call: Call, asset: Asset) -> Json:
    def references(dag_ids: list[str], **fields: str | None) -> list[Json]:
        hidden = call.switches.unreadable_dags if call.switches.hidden_dags_leave_assets else ()
        return [{"dag_id": each, **fields, **_TIMES} for each in dag_ids if each not in hidden]

    row = {
        **_identity(asset),
        "extra": asset.extra,
        **_TIMES,
        "scheduled_dags": references(asset.triggered, team_name=None),
        "producing_tasks": references(
            asset.writers, task_id=dag_files.WRITING_TASK, team_name=None
        ),
        "consuming_tasks": references(asset.readers, task_id=dag_files.READING_TASK),
        "aliases": [],
        "watchers": [],
        "last_asset_event": {"id": None, "timestamp": None},
    }
    if call.switches.replies_of_3_0:
        row["consuming_dags"] = row.pop("scheduled_dags")
        del row["consuming_tasks"]
    return row


def _aliases(call: Call) -> Json:
    rows = [
        {"id": alias_id, "name": name, "group": "asset"}
        for name, alias_id in call.estate.aliases.items()
    ]
    page = call.page("aliases", rows, {name: itemgetter(name) for name in ("id", "name")})
    return {"asset_aliases": page, "total_entries": len(rows)}


def _import_errors(call: Call) -> Json:
    page, total = listings.import_errors(call)
    rows = [
        {
            "import_error_id": error_id,
            "timestamp": _TIME,
            "filename": dag_files.file_name(dag_id),
            "source_reference": dag_files.file_name(dag_id),
            "bundle_name": _BUNDLE,
            "stack_trace": dag_files.stack_trace(dag_id),
            "file_token": dag_files.file_token(dag_id),
        }
        for error_id, dag_id in page
    ]
    return {"import_errors": rows, "total_entries": total}


_DAG = "/api/v2/dags/(?P<dag_id>[^/]+)"
_DAG_FILTERS = "exclude_stale has_import_errors paused tags dag_id_pattern"
ROUTES = (
    Route("/api/v2/version", _version, is_public=True),
    Route("/api/v2/monitor/health", _health, is_public=True),
    Route("/api/v2/dags", _dags, f"{PAGING} {_DAG_FILTERS}"),
    Route(_DAG, _dag),
    Route(f"{_DAG}/details", _details),
    Route(f"{_DAG}/tasks", _tasks),
    Route("/api/v2/dagTags", _tags, PAGING),
    Route("/api/v2/assets", _assets, f"{PAGING} only_active uri_pattern"),
    Route("/api/v2/assets/aliases", _aliases, PAGING),
    Route("/api/v2/importErrors", _import_errors, PAGING),
)
