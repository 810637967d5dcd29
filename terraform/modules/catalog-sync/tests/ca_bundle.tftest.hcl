mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  config_file = "tests/fixtures/private-ca.yaml"
  source_zip  = "tests/fixtures/private-ca.zip"
}

run "a_ca_bundle_and_allow_http_are_deployed" {
  assert {
    condition     = output.secrets_to_fill == ["datahub-token"]
    error_message = "Only the token is a secret."
  }
}

run "a_zip_with_an_outdated_ca_bundle_is_refused" {
  command = plan

  variables {
    source_zip = "tests/fixtures/outdated-ca.zip"
  }

  expect_failures = [google_storage_bucket_object.source]
}
