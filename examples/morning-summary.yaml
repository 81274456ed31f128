# On each working day, ask an agent what happened since the last one.
#
#   wilco workflows create examples/morning-summary.yaml --channel general
#   wilco workflows run "Morning summary"
name: Morning summary
description: Asks scout what happened since the last working day.
trigger:
  on: schedule
  cron: 30 8 * * MON-FRI
  timezone: Europe/Berlin
steps:
  - id: ask
    action: send_message
    text: >-
      @scout Read this channel and the commits since the last working day.
      Sum up what was done, what is stuck and who is waiting for whom, in ten lines at most.
