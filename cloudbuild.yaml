# Tests, packages and deploys. docs/deployment.md makes the account and the state bucket.
steps:
  - id: test
    name: python:3.15
    entrypoint: make
    args: [test]

  - id: package
    name: python:3.15
    entrypoint: make
    args: [package, "CONFIG=${_CONFIG}"]

  - id: init
    name: &terraform hashicorp/terraform:1.15.5
    dir: ${_TERRAFORM_ROOT}
    args:
      - init
      - -backend-config=bucket=${_STATE_BUCKET}
      - -backend-config=prefix=${_STATE_PREFIX}

  - id: plan
    name: *terraform
    dir: ${_TERRAFORM_ROOT}
    args:
      - plan
      - -lock-timeout=10m
      - -var=config_file=/workspace/${_CONFIG}
      - -var=source_zip=/workspace/dist/functions.zip
      - -out=/workspace/dist/deployment.tfplan

  - id: apply
    name: *terraform
    dir: ${_TERRAFORM_ROOT}
    args: [apply, -lock-timeout=10m, /workspace/dist/deployment.tfplan]

substitutions:
  _CONFIG: terraform/example/catalog-sync.yaml
  _TERRAFORM_ROOT: terraform/example
  _STATE_BUCKET: ${PROJECT_ID}-terraform
  # Each instance needs its own: with a shared one, deploying one would replace the other.
  _STATE_PREFIX: catalog-sync

serviceAccount: projects/${PROJECT_ID}/serviceAccounts/csync-deploy@${PROJECT_ID}.iam.gserviceaccount.com
timeout: 3600s

options:
  logging: CLOUD_LOGGING_ONLY
  dynamicSubstitutions: true
  env: [TF_IN_AUTOMATION=1, TF_INPUT=0]
