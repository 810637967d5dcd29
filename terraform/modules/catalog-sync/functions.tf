locals {
  # By entry point. One with a topic is triggered by its messages, any other by HTTP.
  entry_points = {
    crawl = {
      description = "Starts a full run and returns"
      seconds     = 60
      cpu         = "1"
      memory      = "512Mi"
      instances   = local.crawl_instances
      topic       = null
    }
    outbound = {
      description = "Reads a change log and publishes what changed"
      seconds     = 360 # it stops after 240 s and one call, then publishes and moves the cursor
      cpu         = tostring(local.outbound_vcpu)
      memory      = "512Mi" # a poll holds all of Collibra's new activities at once
      instances   = local.outbound_instances
      topic       = null
    }
    work = {
      description = "Runs one shard"
      seconds     = 1800 # the dispatch deadline that the runtime gives each task
      cpu         = "1"
      memory      = "1Gi"
      instances   = local.work_instances
      topic       = null
    }
    sync_entity = {
      description = "Syncs the entities that one message names"
      seconds     = 540 # the most that an event-driven function may have
      cpu         = "1"
      memory      = "1Gi"
      instances   = local.sync_entity_instances
      topic       = google_pubsub_topic.events
    }
  }

  functions = {
    for entry, function in local.entry_points : entry => function
    if entry != "outbound" || length(local.changes_schedules) > 0
  }

  # The runtime divides a job's quotas among the shards that run at once.
  function_environment = merge(var.environment, { CATALOG_SYNC_QUEUE_CONCURRENCY = tostring(local.queue_concurrency) })

  function_names = { for entry in keys(local.functions) : entry => "${local.prefix}-${replace(entry, "_", "-")}" }
  function_urls = {
    for entry, name in local.function_names :
    entry => "https://${local.region}-${local.project}.cloudfunctions.net/${name}"
  }
}

resource "google_cloudfunctions2_function" "function" {
  for_each = local.functions

  project     = local.project
  location    = local.region
  name        = local.function_names[each.key]
  description = each.value.description
  labels      = local.labels

  build_config {
    runtime         = "python315"
    entry_point     = each.key
    service_account = google_service_account.account["build"].name

    source {
      storage_source {
        bucket = google_storage_bucket_object.source.bucket
        object = google_storage_bucket_object.source.name
      }
    }
  }

  service_config {
    service_account_email            = google_service_account.account["run"].email
    timeout_seconds                  = each.value.seconds
    available_memory                 = each.value.memory
    available_cpu                    = each.value.cpu
    max_instance_count               = each.value.instances
    max_instance_request_concurrency = 1
    environment_variables            = local.function_environment
    direct_vpc_egress                = var.fixed_egress_address ? "VPC_EGRESS_ALL_TRAFFIC" : null

    dynamic "direct_vpc_network_interface" {
      for_each = google_compute_subnetwork.egress[*].name

      content {
        network    = one(google_compute_network.egress[*].name)
        subnetwork = direct_vpc_network_interface.value
      }
    }
  }

  dynamic "event_trigger" {
    for_each = each.value.topic[*].id

    content {
      trigger_region        = local.region
      event_type            = "google.cloud.pubsub.topic.v1.messagePublished"
      pubsub_topic          = event_trigger.value
      retry_policy          = "RETRY_POLICY_RETRY"
      service_account_email = google_service_account.account["invoke"].email
    }
  }

  depends_on = [
    google_project_iam_member.build,
    google_project_iam_member.build_reads_sources,
    google_compute_router_nat.egress,
  ]
}

# A function is called through its Cloud Run service. A binding, unlike a member, also takes the
# role from anyone who was given it by hand.
resource "google_cloud_run_service_iam_binding" "invoker" {
  for_each = local.functions

  project  = local.project
  location = local.region
  service  = google_cloudfunctions2_function.function[each.key].name
  role     = "roles/run.invoker"
  members  = [google_service_account.account["invoke"].member]

  lifecycle {
    # A function that is made anew under the same name starts without it.
    replace_triggered_by = [google_cloudfunctions2_function.function[each.key].id]
  }
}
