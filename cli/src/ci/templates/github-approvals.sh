set -f
approvals=()
for glob in $ALLOW_DESTROY; do approvals+=(--allow-destroy "$glob"); done
for stack in $ALLOW_DESTROY_STACK; do approvals+=(--allow-destroy-stack "$stack"); done
