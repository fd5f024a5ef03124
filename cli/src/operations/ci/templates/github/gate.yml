  << job.name >>:
    needs: [<< job.needs | join(", ") >>]
    if: ${{ !cancelled() && !failure() && (<% for plan in job.plans %><< " || " if not loop.first else "" >>needs.choose.outputs.<< plan >> != '[]'<% endfor %>) }}
    runs-on: ubuntu-latest
    environment: << job.environment >>
    permissions:
      actions: read
    steps:
      - name: Make sure that a person had to agree
        working-directory: .
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rules=$(gh api "repos/$GITHUB_REPOSITORY/environments/<< job.environment >>" --jq '.protection_rules[].type')
          if [[ $rules != *required_reviewers* ]]; then
            echo "Give the environment << job.environment >> required reviewers in the repository's settings." >&2
            exit 1
          fi
