"""Locates the vendors' specs and public samples, which are not part of the repository.

A test that reads them carries the `reference_data` marker.
"""

from pathlib import Path

REFERENCE_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
SPECS_DIRECTORY = REFERENCE_DIRECTORY / "specs"
SAMPLES_DIRECTORY = REFERENCE_DIRECTORY / "samples"
