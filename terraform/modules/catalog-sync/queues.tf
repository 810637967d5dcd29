resource "google_cloud_tasks_queue" "job" {
  for_each = local.jobs

  project  = local.project
  location = local.region
  name     = each.value.id

  rate_limits {
    max_concurrent_dispatches = local.queue_concurrency
  }

  retry_config {
    max_attempts = 5
    # Longer than a dead worker's 120 s lease, so that no attempt is spent on waiting for it.
    min_backoff   = "150s"
    max_backoff   = "600s"
    max_doublings = 2
    # Retries end when both limits are reached, and 0 means unlimited. This lets the count decide.
    max_retry_duration = "1s"
  }

  depends_on = [google_project_service.api]
}

# The viewer's role lets the runtime tell a task that waits from one that was given up.
resource "google_cloud_tasks_queue_iam_member" "run" {
  for_each = {
    for pair in setproduct(keys(local.jobs), ["roles/cloudtasks.enqueuer", "roles/cloudtasks.viewer"]) :
    join(" ", pair) => { job = pair[0], role = pair[1] }
  }

  project  = local.project
  location = local.region
  name     = google_cloud_tasks_queue.job[each.value.job].name
  role     = each.value.role
  member   = google_service_account.account["run"].member
}
