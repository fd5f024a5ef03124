# This file is yours: Terrane writes it once.

# Name an image that has Rust, git and << engine >>.
.terrane-image:
  image: rust:1

# Runs before each job that starts the engine. Sign in to $TERRANE_ENVIRONMENT here, with the $TERRANE_ACCESS that the
# job needs (read or write), and unlock secrets files.
.terrane-setup:
  extends: .terrane-image
  before_script:
    - command -v << engine >> || { echo "Install << engine >> in .gitlab/terrane-setup.yml."; exit 1; }
