# shellcheck shell=bash
# The sweep's config, and the edits of one key: FILE, RECORD and KEY, with its row's other columns.
# shellcheck disable=SC2153 # tests/sweep/run sets them

# The line of the config that an edit of each kind of record changes.
declare -A TARGETS=([NodeName]=c1 [PartitionName]=main [NodeSet]=quick [DownNodes]=c3 [FrontendName]=c3 [PowerAction]=nap)

write_base_config() {
	rm -rf "$FILES/slurm"
	cp -r --no-preserve=mode "$HERE/config" "$FILES/slurm"
	[[ $LAYOUT == mounted ]] || add_conf SlurmctldParameters=enable_configless
}

# set_on_line FILE ADDRESS VALUE: on the line that a sed address finds.
set_on_line() {
	local pair=$KEY=$3
	[[ $3 != '(removed)' ]] || pair=''
	sed -i -E "$2 { s#(^| )$KEY=[^ ]*#\\1$pair#I; t; s#\$# $pair# }" "$1"
}

# edit_config VALUE: besides a value, "(removed)" or "(restored)".
edit_config() {
	local file=$FILES/slurm/$FILE
	if [[ $1 == '(restored)' ]]; then
		return
	elif [[ $RECORD != - ]]; then
		[[ $1 == '(removed)' ]] || grep -q "^$RECORD=" "$file" || echo "$RECORD=${TARGETS[$RECORD]}" >>"$file"
		set_on_line "$file" "/^$RECORD=${TARGETS[$RECORD]}\\b/" "$1"
	elif [[ $FILE == slurm.conf && -v TARGETS[$KEY] ]]; then
		if [[ $1 == '(removed)' ]]; then conf "/^$KEY=${TARGETS[$KEY]}\\b/d"; else add_conf "$KEY=$1"; fi
	elif [[ $FILE == @(gres|topology).conf ]]; then
		set_on_line "$file" 1 "$1"
	else
		[[ ! -e $file ]] || sed -i "/^$KEY=/Id" "$file"
		[[ $1 == '(removed)' ]] || echo "$KEY=$1" >>"$file"
	fi
}

installed_plugins() {
	on ctl sh -c 'ls /usr/lib/*/slurm-wlm' | sed -n "s|^${PLUGIN}_\\(.*\\)\\.so\$|$PLUGIN/\\1|p"
}

# Each edit starts from the base config, so it also undoes the edit before it. "(numbers)" stands for
# 0, 1 and 60000, which are tried unless the key has just taken the word "nope" as its value.
values_of_key() {
	local name=$KEY kept=''
	[[ $LAYOUT == mounted ]] || kept=enable_configless,
	[[ $RECORD == - ]] || name=$RECORD.$KEY
	[[ $FILE == slurm.conf ]] || name=$FILE:$KEY
	{
		awk -v name="$name" -v at="$kept" '$1 == name { for (i = 2; i <= NF; i++) { gsub(/~/, " ", $i); sub(/@/, at, $i); print $i } }' "$HERE/values"
		if [[ $DROPPED == yes ]]; then
			echo 1
		elif [[ $PLUGIN != - ]]; then
			installed_plugins
			printf '%s\n' "$PLUGIN/none" "$PLUGIN/nope"
		else
			printf '%s\n' nope '(numbers)'
		fi
		echo '(removed)'
		! grep -qsiE "(^| )$KEY=" "$HERE/config/$FILE" && [[ $KEY != SlurmctldParameters ]] || echo '(restored)'
	} | awk '!seen[$0]++'
}
