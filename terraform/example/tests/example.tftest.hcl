# Needs the example's zip: make package CONFIG=terraform/example/catalog-sync.yaml

mock_provider "google" {}

run "the_example_fits_a_new_projects_quota" {
  command = plan

  assert {
    condition     = module.catalog_sync.capacity.vcpu <= 20 && module.catalog_sync.capacity.queue_concurrency == 2
    error_message = "The example asks for more than 20 vCPU, or docs/deployment.md is outdated."
  }
}
