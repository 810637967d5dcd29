output "runtime_account" {
  description = "The service account that the functions run as."
  value       = google_service_account.account["run"].email
}

output "runtime_account_id" {
  description = "Its numeric id: the SUBJECT of a Snowflake user, and a user's name in Cloud Composer."
  value       = google_service_account.account["run"].unique_id
}

output "job_roles" {
  description = "The roles that the runtime account needs, by project."
  value       = { for grant in local.job_roles : grant.project => grant.role... }
}

output "secrets_to_fill" {
  description = "The secrets that were made empty. Each needs a version before the first run."
  value       = keys(google_secret_manager_secret.credential)
}

output "scheduler_jobs" {
  description = "Each job's Cloud Scheduler job."
  value       = { for name, job in google_cloud_scheduler_job.crawl : name => job.name }
}

output "changes_scheduler_jobs" {
  description = "For each job with a change log, the Cloud Scheduler job that has it read."
  value       = { for name, job in google_cloud_scheduler_job.outbound : name => job.name }
}

output "capacity" {
  description = "The most vCPU that the functions use together, and how many shards of a job run at once."
  value       = { vcpu = local.total_vcpu, queue_concurrency = local.queue_concurrency }
}

output "egress_address" {
  description = "The address to allow, if `fixed_egress_address` is set."
  value       = one(google_compute_address.egress[*].address)
}

output "dashboard_url" {
  description = "The dashboard in Cloud Monitoring."
  value       = "https://console.cloud.google.com/monitoring/dashboards/builder/${basename(google_monitoring_dashboard.overview.id)}?project=${local.project}"
}
