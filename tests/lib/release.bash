# shellcheck shell=bash
# The last release, from this clone's history.

export RELEASE_TAG=97dcbfa

# release_unpack DIRECTORY: its source.
release_unpack() {
	mkdir -p "$1"
	git -C "$ROOT" archive "$RELEASE_TAG" | tar -x -C "$1" ||
		die "this clone lacks the commit $RELEASE_TAG, which is the last release"
}

# release_build DIRECTORY TARGET...: those of its images that are missing, from the source in that directory.
release_build() {
	local target
	for target in "${@:2}"; do
		engine_has_image "$(IMAGE_TAG=$RELEASE_TAG image "$target")" || IMAGE_TAG=$RELEASE_TAG "$1/images/build" "$target"
	done
}
