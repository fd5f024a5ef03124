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
      allow-missing:
        description: Stacks whose resources to destroy are already gone, with spaces between
concurrency:
  group: terrane-promote
  cancel-in-progress: false
env:
  TERRANE_ALLOW_DESTROY: ${{ inputs.allow-destroy }}
  TERRANE_ALLOW_DESTROY_STACK: ${{ inputs.allow-destroy-stack }}
  TERRANE_ALLOW_MISSING: ${{ inputs.allow-missing }}
  TERRANE_BEFORE: ${{ github.event.before }}
@JOBS@
