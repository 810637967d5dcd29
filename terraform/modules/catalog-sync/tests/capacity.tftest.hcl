mock_provider "google" {
  source = "./tests/mocks"
}

override_data {
  target = data.google_project.agent["acme-glossary"]
  values = { number = "555555555555" }
}

variables {
  config_file = "tests/fixtures/flows.yaml"
  source_zip  = "tests/fixtures/flows.zip"
  environment = { STAGE = "prod" }
  job_projects = {
    governance  = { data = ["acme-bulk"] }
    stewardship = { data = ["acme-stewarded"] }
    composer    = { data = ["acme-columns"], composer = ["acme-composer"] }
    pipelines   = { data = [] }
    cortex      = { data = ["acme-sap"] }
  }
}

run "the_default_fits_a_new_projects_quota" {
  command = plan

  assert {
    condition = output.capacity.vcpu == sum([
      for function in google_cloudfunctions2_function.function :
      function.service_config[0].max_instance_count * tonumber(function.service_config[0].available_cpu)
    ]) && output.capacity.vcpu <= 20
    error_message = "The functions can use more vCPU than max_vcpu."
  }

  assert {
    condition = toset(concat(
      [for queue in google_cloud_tasks_queue.job : queue.rate_limits[0].max_concurrent_dispatches],
      [google_cloudfunctions2_function.function["work"].service_config[0].max_instance_count / length(local.jobs)],
      [tonumber(google_cloudfunctions2_function.function["work"].service_config[0].environment_variables.CATALOG_SYNC_QUEUE_CONCURRENCY)],
    )) == toset([1])
    error_message = "The queues, the instances and the runtime disagree on how many shards run at once."
  }
}

run "everything_follows_max_vcpu" {
  command = plan

  variables {
    max_vcpu = 56
  }

  assert {
    condition = output.capacity.vcpu == sum([
      for function in google_cloudfunctions2_function.function :
      function.service_config[0].max_instance_count * tonumber(function.service_config[0].available_cpu)
    ]) && output.capacity.vcpu <= 56
    error_message = "The functions can use more vCPU than max_vcpu."
  }

  assert {
    condition = toset(concat(
      [for queue in google_cloud_tasks_queue.job : queue.rate_limits[0].max_concurrent_dispatches],
      [google_cloudfunctions2_function.function["work"].service_config[0].max_instance_count / length(local.jobs)],
      [tonumber(google_cloudfunctions2_function.function["work"].service_config[0].environment_variables.CATALOG_SYNC_QUEUE_CONCURRENCY)],
    )) == toset([6])
    error_message = "The queues, the instances and the runtime disagree on how many shards run at once."
  }
}

run "too_few_vcpu_for_the_jobs_are_refused" {
  command = plan

  variables {
    max_vcpu = 5
  }

  expect_failures = [terraform_data.config_check]
}
