include:
  - local: .gitlab/terrane-setup.yml

.terrane-build:
  extends: .terrane-image
  stage: build
  variables:
    GIT_DEPTH: "0"
  cache:
    key:
      prefix: terrane
      files: [<< root >>Cargo.lock]
    paths: [.terrane-cache, << home >>.terrane/base/target]
  script:
    - cd "<< folder >>"
    - << ("INSTALL=" ~ (install | shell_word)) | quoted >>
    - CACHE="$CI_PROJECT_DIR/.terrane-cache"
    - >-
      <% include "code.sh" %>

<% for line in installing + building %>
    - << line >>
<% endfor %>
    - export TOOLS="$CI_PROJECT_DIR/.terrane-ci"
    - mkdir -p "$TOOLS" && echo '*' > "$TOOLS/.gitignore"
    - cp "$BUILT/terrane" "$BUILT/synth" "$TOOLS"
    - export TERRANE_SYNTH="$TOOLS/synth" PATH="$TOOLS:$PATH"
    - << (regenerate ~ " --check --locked") | quoted >>
    - terrane list --paths --locked ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed "$CI_MERGE_REQUEST_DIFF_BASE_SHA"} > "$TOOLS/stacks"
  artifacts:
    paths: [.terrane-ci]
    expire_in: 1 week

# Unless it names its dependencies, a job gets the artifacts of all earlier stages, and so the reviewed plans.
.terrane-read:
  extends: .terrane-setup
  variables:
    TERRANE_ACCESS: read
    TERRANE_ENGINE: << engine >>
    TERRANE_REVIEWED: $CI_PROJECT_DIR/.terrane-reviewed
    TERRANE_SYNTH: $CI_PROJECT_DIR/.terrane-ci/synth
  environment:
    name: $TERRANE_ENVIRONMENT/$TERRANE_ACCESS
    action: verify
  artifacts:
    when: always
    paths: [terrane.md, .terrane-reviewed]

# Leaves the approvals that were given as pipeline variables in "$@".
.terrane-enter:
  script:
    - cd "<< folder >>" && export PATH="$CI_PROJECT_DIR/.terrane-ci:$PATH"
    - export TERRANE_SHARD="${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}"
    - rm -f "$CI_PROJECT_DIR/terrane.md"
<% for line in approvals %>
    - << line >>
<% endfor %>
