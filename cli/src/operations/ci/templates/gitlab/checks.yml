<< header >>
#   << regenerate >>
<% include "gitlab/common.yml" %>

.terrane-plan:
  extends: .terrane-read
  dependencies: [terrane-build]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

.terrane-drift:
  extends: .terrane-read
  dependencies: [terrane-build]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

terrane-build:
  extends: .terrane-build
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_PIPELINE_SOURCE == "schedule"

terrane-promote:
  stage: deploy
  resource_group: terrane-promote
  rules:
    - if: $CI_COMMIT_BRANCH == "<< branch >>" && $CI_PIPELINE_SOURCE != "schedule"
  trigger:
    include:
      - local: .gitlab/terrane-promote.yml
    strategy: depend
    forward:
      pipeline_variables: true
<% for job in jobs %>

<% include job.template %>
<% else %>

<% endfor %>
