if [ "$GITHUB_REF" != "refs/heads/$BRANCH" ]; then
  echo "Only $BRANCH is promoted." >&2
  exit 1
fi
# A rerun has the commit of its first run, and must not undo a newer one.
if [ "$(git ls-remote origin "refs/heads/$BRANCH" | cut -f 1)" != "$GITHUB_SHA" ]; then
  echo "$BRANCH has a newer commit, which is promoted instead." >&2
  exit 1
fi
# After a promotion that failed or never ran, or a forced push, any stack may be behind.
passed=$(gh run list --workflow terrane-promote.yml --branch "$BRANCH" --limit 2 --json headSha,conclusion \
  --jq '.[1] | select(.conclusion == "success") | .headSha')
if [ -n "$passed" ] && [ "$passed" = "$TERRANE_BEFORE" ] && git merge-base --is-ancestor "$passed" HEAD; then
  terrane list --paths --locked --changed "$TERRANE_BEFORE"
else
  terrane list --paths --locked
fi
