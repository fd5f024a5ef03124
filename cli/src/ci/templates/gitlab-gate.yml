
terrane-@NAME@:
  extends: .terrane-image
  stage: @NAME@
  when: manual
  allow_failure: false
  dependencies: []
  environment:
    name: @ENVIRONMENT@
  script:
    - echo "Confirmed by $GITLAB_USER_LOGIN."
