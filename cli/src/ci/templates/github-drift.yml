@HEADER@
name: Terrane drift
on:
  schedule:
    - cron: "@SCHEDULE@"
  workflow_dispatch:
@JOBS@
