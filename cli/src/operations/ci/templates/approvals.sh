set -f && set --
for glob in $TERRANE_ALLOW_DESTROY; do set -- "$@" --allow-destroy "$glob"; done
for stack in $TERRANE_ALLOW_DESTROY_STACK; do set -- "$@" --allow-destroy-stack "$stack"; done
for stack in $TERRANE_ALLOW_MISSING; do set -- "$@" --allow-missing "$stack"; done
for stack in $TERRANE_ALLOW_RETIRED; do set -- "$@" --allow-retired "$stack"; done
