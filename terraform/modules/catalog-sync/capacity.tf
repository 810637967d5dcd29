# Divides `max_vcpu` among the functions. Every instance count and queue limit comes from here.

locals {
  max_queue_concurrency = 8

  max_sync_entity_instances = 4

  # `outbound` mostly waits, and for DataHub is billed all day, so it gets the smallest vCPU share.
  outbound_vcpu = 0.08

  # A trigger only adds two tasks, and Cloud Scheduler retries one that finds no instance.
  crawl_instances = 2
  # A job's polls never overlap, so one instance for each and a spare are enough.
  outbound_instances = length(local.changes_schedules) > 0 ? length(local.changes_schedules) + 1 : 0
  # A burst of events waits in Pub/Sub instead of flooding the target.
  sync_entity_instances = max(1, min(local.max_sync_entity_instances, floor(var.max_vcpu / 5)))

  reserved_vcpu = local.crawl_instances + local.sync_entity_instances + local.outbound_instances * local.outbound_vcpu

  # `work` has an instance for every task that the queues can dispatch, so that no task spends
  # its attempts on waiting for one.
  affordable_concurrency = floor((var.max_vcpu - local.reserved_vcpu) / max(1, length(local.jobs)))
  queue_concurrency      = max(1, min(local.max_queue_concurrency, local.affordable_concurrency))
  work_instances         = length(local.jobs) * local.queue_concurrency

  total_vcpu = local.reserved_vcpu + local.work_instances

  # What to ask for if `max_vcpu` is too low. Raising it also adds instances of `sync_entity`.
  sufficient_vcpu = ceil(local.total_vcpu - local.sync_entity_instances + local.max_sync_entity_instances)
}
