
  @NAME@:
    needs: [@NEEDS@]
    if: ${{ !cancelled() && !failure() && (@HAS_WORK@) }}
    runs-on: ubuntu-latest
    environment: @ENVIRONMENT@
    permissions:
      actions: read
    steps:
      - name: Make sure that a person had to agree
        working-directory: .
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rules=$(gh api "repos/$GITHUB_REPOSITORY/environments/@ENVIRONMENT@" --jq '.protection_rules[].type')
          if [[ $rules != *required_reviewers* ]]; then
            echo "Give the environment @ENVIRONMENT@ required reviewers in the repository's settings." >&2
            exit 1
          fi
