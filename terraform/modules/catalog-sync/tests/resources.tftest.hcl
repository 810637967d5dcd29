mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  config_file = "tests/fixtures/standard.yaml"
  source_zip  = "tests/fixtures/standard.zip"
}

run "names_are_those_that_the_runtime_derives" {
  assert {
    condition = [
      google_firestore_database.state.name,
      google_storage_bucket.data.name,
      google_pubsub_topic.events.name,
      google_cloud_tasks_queue.job["weekly_lakes"].name,
      google_service_account.account["invoke"].account_id,
      google_cloudfunctions2_function.function["work"].name,
      google_cloudfunctions2_function.function["sync_entity"].name,
      ] == [
      "catalog-sync-prod",
      "acme-sync-catalog-sync-prod",
      "catalog-sync-prod-events",
      "catalog-sync-prod-weekly-lakes",
      "csync-prod-invoke",
      "catalog-sync-prod-work",
      "catalog-sync-prod-sync-entity",
    ]
    error_message = "The runtime would not find a resource."
  }
}

run "functions_share_one_zip" {
  assert {
    condition = alltrue([
      for entry, function in google_cloudfunctions2_function.function : alltrue([
        function.build_config[0].runtime == "python315",
        function.build_config[0].entry_point == entry,
        strcontains(function.build_config[0].service_account, "csync-prod-build@"),
        strcontains(function.build_config[0].source[0].storage_source[0].object, filesha256(var.source_zip)),
        startswith(function.service_config[0].service_account_email, "csync-prod-run@"),
        length(function.service_config[0].direct_vpc_network_interface) == 0,
      ])
    ])
    error_message = "A function has the wrong runtime, source, account or network."
  }

  assert {
    condition = {
      for entry, function in google_cloudfunctions2_function.function :
      entry => function.event_trigger[0].retry_policy if length(function.event_trigger) > 0
    } == { sync_entity = "RETRY_POLICY_RETRY" }
    error_message = "Only sync_entity takes events, and it must get a failed one again."
  }
}

run "deadlines_agree" {
  assert {
    condition = {
      for entry, function in google_cloudfunctions2_function.function :
      entry => function.service_config[0].timeout_seconds
    } == { crawl = 60, work = 1800, sync_entity = 540 }
    error_message = "A timeout differs from the runtime's."
  }

  assert {
    condition = alltrue([
      for job in google_cloud_scheduler_job.crawl :
      tonumber(trimsuffix(job.attempt_deadline, "s")) > google_cloudfunctions2_function.function["crawl"].service_config[0].timeout_seconds
    ])
    error_message = "Cloud Scheduler would give up while crawl still runs."
  }

  assert {
    condition = alltrue([
      for retry in flatten([for queue in google_cloud_tasks_queue.job : queue.retry_config]) : alltrue([
        retry.max_attempts == 5,
        tonumber(trimsuffix(retry.min_backoff, "s")) > 120,
        contains(range(1, 120), tonumber(trimsuffix(retry.max_retry_duration, "s"))),
      ])
    ])
    error_message = "A retry must outlast the lease, and the fifth attempt must be the last."
  }

  assert {
    condition = (
      google_cloudfunctions2_function.function["work"].service_config[0].max_instance_count
      >= sum([for queue in google_cloud_tasks_queue.job : queue.rate_limits[0].max_concurrent_dispatches])
    )
    error_message = "Tasks would spend attempts on waiting for an instance."
  }
}

run "each_job_has_its_schedule" {
  variables {
    time_zone = "Europe/Paris"
  }

  assert {
    condition = {
      for job in google_cloud_scheduler_job.crawl :
      jsondecode(base64decode(job.http_target[0].body)).job => "${job.schedule} ${job.time_zone}"
    } == { catalog = "0 2 * * * Europe/Paris", weekly_lakes = "30 4 * * 0 Europe/Paris" }
    error_message = "A job has the wrong schedule or body."
  }

  assert {
    condition = alltrue([
      for target in flatten([for job in google_cloud_scheduler_job.crawl : job.http_target]) : alltrue([
        target.uri == "https://europe-west1-acme-sync.cloudfunctions.net/catalog-sync-prod-crawl",
        target.oidc_token[0].audience == target.uri,
        startswith(target.oidc_token[0].service_account_email, "csync-prod-invoke@"),
      ])
    ])
    error_message = "crawl would refuse the trigger."
  }
}

run "nothing_polls_without_a_change_log" {
  assert {
    condition = alltrue([
      !contains(keys(google_cloudfunctions2_function.function), "outbound"),
      length(google_cloud_scheduler_job.outbound) == 0,
      length(google_monitoring_alert_policy.polls) == 0,
    ])
    error_message = "No job needs outbound."
  }
}

run "state_is_protected_and_expires" {
  variables {
    journal_days           = 10
    point_in_time_recovery = true
  }

  assert {
    condition = alltrue([
      google_firestore_database.state.delete_protection_state == "DELETE_PROTECTION_ENABLED",
      google_firestore_database.state.point_in_time_recovery_enablement == "POINT_IN_TIME_RECOVERY_ENABLED",
    ])
    error_message = "The database is not protected."
  }

  assert {
    condition     = [for field in google_firestore_field.expiry : field.collection if length(field.ttl_config) == 1] == ["pending", "runs", "shards"]
    error_message = "The wrong collections expire."
  }

  assert {
    condition     = length([for field in google_firestore_field.unindexed : field if length(field.index_config[0].indexes) == 0]) == length(local.lasting_collections) + 3
    error_message = "A collection is indexed."
  }

  assert {
    condition = {
      for rule in google_storage_bucket.data.lifecycle_rule :
      one(one(rule.condition).matches_prefix) => one(rule.condition).age
    } == { "journal/" = 10, "leftovers/" = 7, "catalog-sync/imports/" = 7, "catalog-sync/exports/" = 1 }
    error_message = "A folder is kept for the wrong time."
  }
}

run "a_fixed_address_carries_all_traffic" {
  variables {
    fixed_egress_address = true
  }

  assert {
    condition = alltrue([
      for function in google_cloudfunctions2_function.function : alltrue([
        function.service_config[0].direct_vpc_egress == "VPC_EGRESS_ALL_TRAFFIC",
        function.service_config[0].direct_vpc_network_interface[0].subnetwork == google_compute_subnetwork.egress[0].name,
      ])
    ])
    error_message = "A function bypasses the gateway."
  }

  assert {
    condition = alltrue([
      output.egress_address == "203.0.113.7",
      one(google_compute_router_nat.egress[0].nat_ips) == google_compute_address.egress[0].self_link,
      contains(keys(google_project_service.api), "compute"),
    ])
    error_message = "The gateway does not use the address in the output."
  }
}
