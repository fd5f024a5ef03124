<< header >>
#   << regenerate >>
stages: [<< stages | join(", ") >>]

<% include "gitlab/common.yml" %>

.terrane-write:
  extends: .terrane-read
  variables:
    TERRANE_ACCESS: write
    TERRANE_MAIN_BRANCH: "<< branch >>"
    TERRANE_PUSH_UNSAVED_STATE: "true"
  environment:
    action: start

terrane-build:
  extends: .terrane-build

# Pipelines that wait for a resource group start in any order, and an older commit must not undo a newer one.
terrane-is-newest:
  extends: .terrane-image
  stage: build
  script:
    - git fetch origin "<< branch >>"
    - test "$(git rev-parse FETCH_HEAD)" = "$CI_COMMIT_SHA" || { echo "A newer commit is promoted instead."; exit 1; }
<% for job in jobs %>

<% include job.template %>
<% else %>

<% endfor %>
