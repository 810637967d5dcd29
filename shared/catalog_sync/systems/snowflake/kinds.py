"""The kinds of objects, and what statements call each."""

from enum import StrEnum

from catalog_sync.model.names import Name


class Kind(StrEnum):
    SCHEMA = "SCHEMA"
    TABLE = "TABLE"
    DYNAMIC_TABLE = "DYNAMIC TABLE"
    ICEBERG_TABLE = "ICEBERG TABLE"
    EXTERNAL_TABLE = "EXTERNAL TABLE"
    EVENT_TABLE = "EVENT TABLE"
    VIEW = "VIEW"
    MATERIALIZED_VIEW = "MATERIALIZED VIEW"
    SEMANTIC_VIEW = "SEMANTIC VIEW"

    def keyword(self, *, for_tags: bool) -> Kind:
        if self in (Kind.EXTERNAL_TABLE, Kind.EVENT_TABLE):
            return Kind.TABLE
        return Kind.VIEW if for_tags and self is Kind.MATERIALIZED_VIEW else self


# Snowflake documents no statement for these comments, so each form is tried and the result stored.
EXTERNAL_TABLE_COMMENT = "EXTERNAL TABLE ITSELF"
_UNDOCUMENTED_COLUMN_COMMENTS = (
    Kind.VIEW,
    Kind.MATERIALIZED_VIEW,
    Kind.EXTERNAL_TABLE,
    Kind.EVENT_TABLE,
)
UNDOCUMENTED_COMMENT_FORMS = (*_UNDOCUMENTED_COLUMN_COMMENTS, EXTERNAL_TABLE_COMMENT)


def get_undocumented_comment_form(kind: Kind, name: Name) -> str:
    """Returns the form of the comment on an object or column, or "" if that form is documented."""
    if len(name) == 4:
        return kind if kind in _UNDOCUMENTED_COLUMN_COMMENTS else ""
    return EXTERNAL_TABLE_COMMENT if kind is Kind.EXTERNAL_TABLE else ""
