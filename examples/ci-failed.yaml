# When a GitHub Actions run fails, ask an agent to look into it.
#
#   wilco workflows create examples/ci-failed.yaml --channel general
#
# That prints a URL and a secret. Use both to add a webhook to the repository,
# with the content type application/json and the event "Workflow runs".
name: CI failed
description: Asks scout why a run failed.
trigger:
  on: webhook
  filter: trigger.workflow_run.conclusion == "failure"
steps:
  - id: ask
    action: send_message
    text: |-
      @scout {{trigger.workflow_run.name}} failed in {{trigger.repository.full_name}}, at {{trigger.workflow_run.head_sha}}.
      Find the cause, and say how to fix it. Change nothing yet.

      {{trigger.workflow_run.html_url}}
