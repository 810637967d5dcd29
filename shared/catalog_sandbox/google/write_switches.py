"""The Google stand-in's switches for aspects, glossaries, links and data products."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from catalog_sandbox.shapes import Shape

MissingStatus = Literal["NOT_FOUND", "PERMISSION_DENIED"]
_Refusal = Literal["FAILED_PRECONDITION", "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED"]
_Twin = Literal["ALREADY_EXISTS", "OK", _Refusal]


class WriteSwitches(Shape):
    aspect_types_gain_fields: bool = True
    aspects_die_with_column: bool = False
    asset_errors_come_late: bool = True
    asset_reference_needs_project_number: bool = True
    assets_move_product_etag: bool = True
    assets_per_product: PositiveInt = 50
    column_paths_lower_cased: bool = False
    description_limit_in_bytes: bool = True
    empty_link_lookup_status: Literal["NOT_FOUND", "OK"] = "NOT_FOUND"
    entry_lag_seconds: NonNegativeFloat = 0.25
    entry_links_list: bool = True
    equal_asset_status: _Twin = "FAILED_PRECONDITION"
    equal_link_status: _Twin = "FAILED_PRECONDITION"
    full_glossary_status: _Refusal = "FAILED_PRECONDITION"
    full_product_status: _Refusal = "FAILED_PRECONDITION"
    hidden_link_ends_masked: bool = True
    import_bucket_anywhere: bool = False
    import_groups_in_any_project: bool = False
    import_seconds: NonNegativeFloat = 0.05
    link_calls_need_project_number: bool = True
    link_lookup_covers: Literal["one_location", "all_locations"] = "one_location"
    links_die_with_column: bool = False
    links_die_with_table: bool = False
    links_die_with_term: bool = False
    missing_aspect_type_status: MissingStatus = "PERMISSION_DENIED"
    missing_resource_status: MissingStatus = "PERMISSION_DENIED"
    overview_truncated_silently: bool = True
    table_entry_lag_seconds: NonNegativeFloat = 0
