# Refuses, at plan time, a config that cannot be deployed. No message repeats a connection's value.

locals {
  # Terraform reads a bare `007` as 7 and `no` as false; the runtime keeps them as typed.
  instance_is_text = try(local.config.instance == tostring(local.config.instance), false)
  retyped_job_names = [
    for name in keys(local.jobs) : name
    if can(regex("^(true|false|[0-9]+|[0-9-]+T.+)$", name))
    && !can(regex("[\"']${name}[\"']\\s*:", file(var.config_file)))
  ]

  unset_variables = distinct(flatten([
    for place, written in local.connection_values : [
      for variable in flatten(regexall("\\$\\{(\\w+)\\}", jsonencode(written.value))) :
      { place = place, name = variable }
      if lookup(var.environment, variable, "") == ""
    ] if !written.is_block && !contains(local.credential_keys, written.key)
  ]))

  place_descriptions = {
    data     = "the projects that hold its tables"
    composer = "the project of its Cloud Composer environment"
  }

  mistakes = compact(flatten([
    local.instance_is_text && can(regex("^[a-z0-9]{1,12}$", local.instance)) ? "" :
    "instance: use at most 12 of a-z and 0-9, in quotes if it looks like a number, yes or no.",

    can(regex("^[a-z][a-z0-9-]{4,28}[a-z0-9]$", local.project)) ? "" :
    "cloud.project: give the id, not the number, of the project to deploy to.",

    can(regex("^[a-z]+-[a-z]+[0-9]+$", local.region)) ? "" :
    "cloud.region: give a region, such as europe-west1.",

    length(local.jobs) > 0 ? "" : "jobs: there is no job to deploy. Add one.",

    local.total_vcpu <= var.max_vcpu ? "" :
    "max_vcpu: ${var.max_vcpu} vCPU cannot run one shard of each of ${length(local.jobs)} jobs. Raise it to ${local.sufficient_vcpu}, and the region's Cloud Run CPU quota if necessary.",

    [
      for name in local.retyped_job_names :
      "jobs: Terraform reads a job's name as `${name}`. Put the name in quotes."
    ],
    [
      for id, names in { for name, job in local.jobs : job.id => name... } :
      "jobs: ${join(" and ", names)} would share the queue ${id}. Rename one."
      if length(names) > 1
    ],
    [
      for key, endpoint in local.written_endpoints :
      "jobs.${key}.type: `${endpoint.type}` cannot be deployed. Use one of: ${join(", ", keys(local.needs[endpoint.side]))}."
      if !contains(keys(local.endpoints), key)
    ],
    [
      for place, reference in local.secret_references :
      "${place}: write secretmanager://NAME or secretmanager://projects/P/secrets/NAME, so that no secret is deployed with the config."
      if reference == null
    ],
    [
      for variable in local.unset_variables :
      "${variable.place}: the functions would lack ${variable.name}. Add it to the module's `environment`."
    ],
    [
      for key, bucket in local.manifest_buckets :
      "jobs.${key}: the functions cannot read a local path. Copy the files to a bucket, and write gs://BUCKET/PATH."
      if bucket == null
    ],
    distinct([
      for need in local.needed_roles :
      "jobs.${need.job}: the config does not name ${local.place_descriptions[need.place]}. Add `${need.job} = { ${need.place} = [\"PROJECT\"] }` to the module's `job_projects`, or [] for none."
      if need.projects == null
    ]),
    [
      for name in setsubtract(keys(var.job_projects), keys(local.jobs)) :
      "job_projects: there is no job `${name}`. Use one of: ${join(", ", keys(local.jobs))}."
    ],
  ]))
}

resource "terraform_data" "config_check" {
  lifecycle {
    precondition {
      condition     = length(local.mistakes) == 0
      error_message = join("\n- ", concat(["${var.config_file} cannot be deployed:"], local.mistakes))
    }
  }
}
