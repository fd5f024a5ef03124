@HEADER@
name: Terrane plan
on:
  pull_request:
    branches: ["@BRANCH@"]
@JOBS@
