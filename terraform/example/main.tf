# The module sets the project and region on every resource, from the config.
provider "google" {}

# docs/deployment.md lists the other variables.
module "catalog_sync" {
  source = "../modules/catalog-sync"

  config_file  = var.config_file
  source_zip   = var.source_zip
  alert_emails = var.alert_emails
  max_vcpu     = var.max_vcpu

  # The projects that these jobs reach, which the config does not name.
  job_projects = {
    governance = { data = ["acme-prod"] }
    pipelines  = { composer = ["acme-composer"] }
    products   = { data = ["acme-sap"] }
  }
}
