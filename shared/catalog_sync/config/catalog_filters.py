"""Decides whether the config's catalog jobs exclude a table, so that no other job creates it."""

from catalog_sync.config.load import Job
from catalog_sync.model.names import Name

_CATALOG_SOURCE = "dataplex-catalog"


def is_excluded_by_catalog_job(job: Job, table: Name) -> bool:
    """Whether a catalog job with `job`'s target leaves out `table`, and no other one covers it.

    `table` is a name in the catalog, which begins with the project.
    """
    is_excluded = False
    for peer in job.config.jobs.values():
        if peer.source.type != _CATALOG_SOURCE or _get_target(peer) != _get_target(job):
            continue
        filters, reads_project = peer.filters, _reads_project(peer, table[0])
        if filters.covers(table):
            if reads_project:
                return False
        elif reads_project or any(not rule.domain for rule in filters.matching(table)):
            is_excluded = True
    return is_excluded


def _get_target(job: Job) -> tuple[str, str]:
    return job.target.type, job.target.connection or job.target.type


def _reads_project(job: Job, project: str) -> bool:
    """If only the credentials name the job's project, its filter rules have to tell."""
    connection = job.config.settings.connections.get(job.source.connection or "dataplex") or {}
    projects = getattr(job.source, "projects", None) or [connection.get("project")]
    if all(name and not str(name).isdecimal() and "${" not in str(name) for name in projects):
        return project in projects
    return job.filters.leads_to_covered((project,))
