# This file is yours: Terrane writes it once. It runs before each job that starts the engine.
name: Set up for Terrane
description: Installs the engine and signs in to one environment
inputs:
  environment:
    description: The environment, as org/env
    required: true
  access:
    description: Either read, for plans and drift checks, or write
    required: true
  identity:
    description: The variable TERRANE_IDENTITY of the GitHub environment org/env/access, such as a role to assume
  secret:
    description: The secret TERRANE_SECRET of the same GitHub environment, such as a git-crypt key
runs:
  using: composite
  steps:
    # Pin the engine's version here.
    - uses: << "opentofu/setup-opentofu@v1" if engine == "tofu" else "hashicorp/setup-terraform@v3" >>
      with:
        << engine >>_wrapper: false
    # Add the steps that sign in to your cloud and unlock secrets files.
