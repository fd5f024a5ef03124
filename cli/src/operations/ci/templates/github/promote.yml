<% extends "github/workflow.yml" %>

<% block triggers %>
name: Terrane promote
on:
  push:
    branches: ["<< branch >>"]
  workflow_dispatch:
    inputs:
      allow-destroy:
        description: Addresses that may be deleted or replaced, as STACK:GLOB, with spaces between
      allow-destroy-stack:
        description: Retired stacks that may be emptied, with spaces between
      allow-missing:
        description: Stacks whose resources to destroy are already gone, with spaces between
      allow-retired:
        description: Retired stacks that may be brought back, with spaces between
concurrency:
  group: terrane-promote
  cancel-in-progress: false
env:
  TERRANE_ALLOW_DESTROY: ${{ inputs.allow-destroy }}
  TERRANE_ALLOW_DESTROY_STACK: ${{ inputs.allow-destroy-stack }}
  TERRANE_ALLOW_MISSING: ${{ inputs.allow-missing }}
  TERRANE_ALLOW_RETIRED: ${{ inputs.allow-retired }}
  TERRANE_BEFORE: ${{ github.event.before }}
<% endblock %>

<% block choose %>
            if [ "$GITHUB_REF" != "refs/heads/$BRANCH" ]; then
              echo "Only $BRANCH is promoted." >&2
              exit 1
            fi
            # A rerun has the commit of its first run, and must not undo a newer one.
            if [ "$(git ls-remote origin "refs/heads/$BRANCH" | cut -f 1)" != "$GITHUB_SHA" ]; then
              echo "$BRANCH has a newer commit, which is promoted instead." >&2
              exit 1
            fi
            # After a promotion that failed or never ran, or a forced push, any stack may be behind.
            passed=$(gh run list --workflow terrane-promote.yml --branch "$BRANCH" --limit 2 --json headSha,conclusion \
              --jq '.[1] | select(.conclusion == "success") | .headSha')
            if [ -n "$passed" ] && [ "$passed" = "$TERRANE_BEFORE" ] && git merge-base --is-ancestor "$passed" HEAD; then
              terrane list --paths --locked --changed "$TERRANE_BEFORE"
            else
              terrane list --paths --locked
            fi
<% endblock %>
