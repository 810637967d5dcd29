variable "config_file" {
  description = "The path of catalog-sync.yaml."
  type        = string

  validation {
    condition     = fileexists(var.config_file)
    error_message = "There is no config file at ${abspath(var.config_file)}."
  }
}

variable "source_zip" {
  description = "The path of the zip that `make package` built from that config."
  type        = string

  validation {
    condition     = fileexists(var.source_zip)
    error_message = "There is no zip at ${abspath(var.source_zip)}. Run `make package CONFIG=...`."
  }
}

variable "environment" {
  description = "Values for the variables in the config. Terraform's state holds them, so no secrets."
  type        = map(string)
  default     = {}
}

variable "max_vcpu" {
  description = "The most vCPU that all functions use together. Keep it within the region's Cloud Run CPU quota."
  type        = number
  default     = 20
  nullable    = false
}

variable "time_zone" {
  description = "The time zone of every job's schedule, such as Europe/Paris."
  type        = string
  default     = "UTC"
}

variable "job_projects" {
  description = "By job, projects that the config does not name: those with its tables, and Cloud Composer's."
  type = map(object({
    data     = optional(set(string))
    composer = optional(set(string))
  }))
  default = {}
}

variable "grant_job_roles" {
  description = "False leaves the roles in the `job_roles` output, and those on the jobs' buckets, to their owners."
  type        = bool
  default     = true
}

variable "journal_days" {
  description = "How long the bucket keeps the journal."
  type        = number
  default     = 400

  validation {
    condition     = var.journal_days >= 1 && var.journal_days == floor(var.journal_days)
    error_message = "Give whole days, at least 1."
  }
}

variable "point_in_time_recovery" {
  description = "Keep seven days of Firestore's history, which is billed as storage."
  type        = bool
  default     = false
}

variable "fixed_egress_address" {
  description = "Send the functions' traffic from one address, for a service with an allow list."
  type        = bool
  default     = false
}

variable "alert_emails" {
  description = "Addresses that receive the alerts."
  type        = set(string)
  default     = []
}

variable "notification_channels" {
  description = "Existing channels that receive the alerts: projects/P/notificationChannels/N."
  type        = list(string)
  default     = []
}

variable "overdue_after_hours" {
  description = "How long after its scheduled start a run must have succeeded."
  type        = number
  default     = 4

  validation {
    condition     = contains(range(1, 24), var.overdue_after_hours)
    error_message = "Give whole hours from 1 to 23: an alert cannot look back much further."
  }
}
