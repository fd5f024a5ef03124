@HEADER@
name: Terrane promote
on:
  push:
    branches: ["@BRANCH@"]
  workflow_dispatch:
    inputs:
      allow-destroy:
        description: Addresses that may be deleted or replaced, as STACK:GLOB, with spaces between
      allow-destroy-stack:
        description: Retired stacks that may be emptied, with spaces between
concurrency:
  group: terrane-promote
  cancel-in-progress: false
env:
  ALLOW_DESTROY: ${{ inputs.allow-destroy }}
  ALLOW_DESTROY_STACK: ${{ inputs.allow-destroy-stack }}
  BEFORE: ${{ github.event.before }}
@JOBS@
