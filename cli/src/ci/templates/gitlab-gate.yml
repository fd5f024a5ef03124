
terrane-@STAGE@:
  extends: .terrane-image
  stage: @STAGE@
  when: manual
  allow_failure: false
  dependencies: []
  environment:
    name: terrane-@STAGE@
  script:
    - echo "Confirmed by $GITLAB_USER_LOGIN."
