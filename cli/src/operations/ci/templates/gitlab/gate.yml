terrane-<< job.name >>:
  extends: .terrane-image
  stage: << job.name >>
  when: manual
  allow_failure: false
  dependencies: []
  environment:
    name: << job.environment >>
  script:
    - echo "Confirmed by $GITLAB_USER_LOGIN."
