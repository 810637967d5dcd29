variable "config_file" {
  description = "The path of catalog-sync.yaml: absolute, or from this folder."
  type        = string
  default     = "catalog-sync.yaml"
}

variable "source_zip" {
  description = "The path of the zip that `make package` built from that config."
  type        = string
  default     = "../../dist/functions.zip"
}

variable "alert_emails" {
  description = "Addresses that receive the alerts."
  type        = set(string)
  default     = []
}

variable "max_vcpu" {
  description = "The most vCPU that all functions use together. Null gives the module's default, 20."
  type        = number
  default     = null
}
