include:
  - local: .gitlab/terrane-setup.yml

.terrane-build:
  extends: .terrane-image
  stage: build
  variables:
    GIT_DEPTH: "0"
  script:
    - cd "@FOLDER@"
    - @INSTALL@
    - cargo build --locked --bin synth --target-dir /tmp/terrane-target
    - export TOOLS="$CI_PROJECT_DIR/.terrane-ci"
    - mkdir -p "$TOOLS" && echo '*' > "$TOOLS/.gitignore"
    - cp /tmp/terrane-target/debug/synth "$(command -v terrane)" "$TOOLS"
    - export TERRANE_SYNTH="$TOOLS/synth"
    - @CHECK@
    - terrane list --paths --locked ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed "$CI_MERGE_REQUEST_DIFF_BASE_SHA"} > "$TOOLS/stacks"
  artifacts:
    paths: [.terrane-ci]
    expire_in: 1 week

.terrane-read:
  extends: .terrane-setup
  dependencies: [terrane-build]
  variables:
    TERRANE_ACCESS: read
    TERRANE_ENGINE: @ENGINE@
    TERRANE_SYNTH: $CI_PROJECT_DIR/.terrane-ci/synth
  environment:
    name: $TERRANE_ENVIRONMENT/$TERRANE_ACCESS
    action: verify
  artifacts:
    when: always
    paths: [terrane.md]

# Leaves the approvals that were given as pipeline variables in "$@".
.terrane-enter:
  script:
    - cd "@FOLDER@" && export PATH="$CI_PROJECT_DIR/.terrane-ci:$PATH"
    - set -f && set --
    - for glob in $ALLOW_DESTROY; do set -- "$@" --allow-destroy "$glob"; done
    - for stack in $ALLOW_DESTROY_STACK; do set -- "$@" --allow-destroy-stack "$stack"; done
