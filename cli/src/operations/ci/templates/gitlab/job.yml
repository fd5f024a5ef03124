"terrane-<< job.name >> << job.environment >>":
  extends: .terrane-<< job.base >>
  stage: << job.stage >>
<% if job.runners > 1 %>
  parallel: << job.runners >>
<% endif %>
  variables:
    TERRANE_ENVIRONMENT: "<< job.environment >>"
  script:
    - !reference [.terrane-enter, script]
    - >-
      terrane << job.arguments >> "$TERRANE_ENVIRONMENT"
      --locked --stacks-from "$CI_PROJECT_DIR/.terrane-ci/stacks" --markdown "$CI_PROJECT_DIR/terrane.md"
