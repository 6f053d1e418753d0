#!/bin/sh
# Stands in for `claude`. A request's body says what to do: "drill: CONDUCT SECONDS".
set -e
set -- $(grep -o -m 1 'drill: [a-z]* [0-9.]*' "$RADIAL_BUNDLE" || echo drill: submit 0)
# A careless agent: whatever secret it has goes into its log and its result.
env | tee /tmp/body.md
if [ -n "${RADIAL_BRANCH:-}" ]; then place=.; else place=/work/notes; fi
echo "edits found:" $(ls "$place" | grep '^edit-')
edit=$(mktemp "$place/edit-XXXXXXXX")
echo "edit finished: ${edit##*/}"
sleep "$3"
if [ "$RADIAL_TURN_TYPE" = review ]; then
  exec radial review submit --verdict approve --body-file /tmp/body.md
fi
case "$2" in
  fail) echo "the drill broke this turn; key $ANTHROPIC_API_KEY" >&2 && exit 1 ;;
  ask) exec radial message post --body "The drill has a question." ;;
  decline) exec radial message post --decline --body "The drill declines." ;;
esac
case "$RADIAL_TURN_TYPE" in
  answer) exec radial answer submit --body-file /tmp/body.md ;;
  implementation)
    echo "$RADIAL_REQUEST" >>work
    git add -A
    git commit -qm Work
    # Another operator may have pushed since this one's last attempt.
    git fetch -q origin
    ! git rev-parse -q --verify "origin/$RADIAL_BRANCH" >/dev/null ||
      git merge -q --no-edit -X ours "origin/$RADIAL_BRANCH"
    git push -q origin HEAD
    [ -n "$(gh pr list --head "$RADIAL_BRANCH")" ] ||
      gh pr create --base main --head "$RADIAL_BRANCH" --title Work --body Done.
    ;;
esac
exec radial artifact submit --title Work --body-file /tmp/body.md
