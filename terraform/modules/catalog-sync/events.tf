locals {
  needs_feed = anytrue([for endpoint in local.endpoints : try(endpoint.needs.feed, false)])
}

resource "google_pubsub_topic" "events" {
  project = local.project
  name    = "${local.prefix}-events"
  labels  = local.labels

  depends_on = [google_project_service.api]
}

resource "google_pubsub_topic_iam_member" "run" {
  project = local.project
  topic   = google_pubsub_topic.events.name
  role    = "roles/pubsub.publisher"
  member  = google_service_account.account["run"].member
}

# `catalog-sync feed JOB` makes the metadata feeds. They publish as Dataplex's service agent,
# which needs pubsub.topics.get too, which the publisher's role lacks.
resource "google_pubsub_topic_iam_member" "feed" {
  for_each = toset(local.needs_feed ? ["roles/pubsub.publisher", "roles/pubsub.viewer"] : [])

  project = local.project
  topic   = google_pubsub_topic.events.name
  role    = each.key
  member  = local.dataplex_agents[local.project]

  depends_on = [google_workload_identity_service_agent.dataplex]
}
