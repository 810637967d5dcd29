locals {
  package_record = "${trimsuffix(var.source_zip, ".zip")}.json"

  # The filter files and CA bundles that have changed since they were put into the zip.
  stale_files = [
    for name, digest in try(jsondecode(file(local.package_record)).files_sha256, {}) : name
    if try(filesha256("${dirname(var.config_file)}/${name}"), "") != digest
  ]
}

# Apart from the data, so that the functions cannot rewrite their own code.
resource "google_storage_bucket" "source" {
  project                     = local.project
  name                        = "${local.project}-${local.prefix}-source"
  location                    = local.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket_object" "source" {
  bucket = google_storage_bucket.source.name
  # Only a new name makes the functions deploy again.
  name   = "functions-${filesha256(var.source_zip)}.zip"
  source = var.source_zip

  lifecycle {
    # The functions read the config in the zip, while queues and roles follow the file.
    precondition {
      condition     = try(jsondecode(file(local.package_record)).config_sha256, "") == filesha256(var.config_file)
      error_message = "${local.package_record} does not show that the zip was built from this config. Run `make package CONFIG=${abspath(var.config_file)}`."
    }

    precondition {
      condition     = length(local.stale_files) == 0
      error_message = "The zip holds an outdated copy of ${join(", ", local.stale_files)}. Run `make package CONFIG=${abspath(var.config_file)}`."
    }
  }
}
