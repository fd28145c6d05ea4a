# shellcheck shell=bash
# The soak's edits, and the verdict that each must get. A bad or unsafe one is made to the last good
# config, and is gone with the next edit.

EDIT_KINDS=(setting setting partition include comment typo number plugin missing-include topology
	busy-partition busy-node guarded-key missing-script)
# shellcheck disable=SC2034 # pick_next takes them by name
EDITS_LEFT=()
declare -A WANTED
# What the last good edit left: its number, the setting, and whether these two are there.
GOOD_EDIT=0 SETTING=100 SPARE=0 INCLUDED=0

# The short times only hurry Slurm's own recovery of a job whose launch or end has been lost.
BASE_CONFIG="$(sed -E '/^(NodeName=c2|PartitionName|MinJobAge)/d; s/^SchedulerParameters=.*/&,nohold_on_prolog_fail/' \
	"$ROOT/tests/fixtures/slurm/slurm.conf")
SlurmctldParameters=enable_configless
DebugFlags=NO_CONF_HASH
MinJobAge=60
AuthInfo=cred_expire=10
BatchStartTimeout=5
KillWait=5
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=dbd
JobCompType=jobcomp/filetxt
JobCompLoc=/records/completions
PartitionName=main Nodes=ALL OverSubscribe=FORCE:500 Default=YES
PartitionName=long Nodes=ALL OverSubscribe=FORCE:500"

write_config() {
	[[ ! -e $FILES/slurm/topology.conf ]] || rm "$FILES/slurm/topology.conf"
	((INCLUDED)) || [[ ! -e $FILES/slurm/more.conf ]] || rm "$FILES/slurm/more.conf"
	printf '%s\n' "$BASE_CONFIG" "# edit $EDIT" >"$FILES/slurm/slurm.conf"
	((SPARE == 0)) || add_conf 'PartitionName=spare Nodes=c1'
	if ((INCLUDED)); then
		echo "ResumeTimeout=$SETTING" >"$FILES/slurm/more.conf"
		add_conf 'Include more.conf'
	else
		add_conf "ResumeTimeout=$SETTING"
	fi
}

# expect VERDICT GLOB HOST...: the edit goes to these hosts, and the glob is in their reason.
expect() { VERDICT=$1 REASON=$2 JUDGES=("${@:3}"); }

make_config_bad() {
	case $1 in
	typo) add_conf "Typo$EDIT=1" && expect rejected "slurm.conf:*unknown key Typo$EDIT" ctl c1 ;;
	number) add_conf "KillWait=x$EDIT" && expect rejected "slurm.conf:*x$EDIT" ctl c1 ;;
	plugin) add_conf "TaskPlugin=task/no$EDIT" && expect rejected "task/no$EDIT" ctl c1 ;;
	missing-include) add_conf "Include no$EDIT.conf" && expect rejected "no$EDIT.conf" ctl c1 ;;
	topology)
		add_conf TopologyPlugin=topology/tree
		echo "SwitchName=s Nods$EDIT=c1" >"$FILES/slurm/topology.conf"
		expect rejected "Nods$EDIT" ctl
		;;
	busy-partition) conf '/^PartitionName=long/d' && expect held "would be killed*$(by_release 'partition (long)' 'defunct partition long')" ctl ;;
	busy-node) conf '/^NodeName=c1/s/CPUs=2/CPUs=1/' && expect held 'job*would be killed' ctl ;;
	missing-script) add_conf "TaskProlog=/no$EDIT" && expect held "would refuse it: *no$EDIT" ctl ;;
	guarded-key) add_conf SlurmdPort=6900 && expect held SlurmdPort ctl c1 ;;
	esac
}

make_edit() {
	tally edits "$1"
	case $1 in
	setting) SETTING=$((100 + EDIT)) ;;
	partition) SPARE=$((!SPARE)) SETTING=$((100 + EDIT)) ;;
	include) INCLUDED=$((!INCLUDED)) ;;
	esac
	KIND=$1
	write_config
	expect applied '' ctl c1
	make_config_bad "$1"
}

# Every other fault comes with an edit that reaches the daemon, so that a kill can interrupt a reconfigure.
choose_edit() {
	if ((EDIT % (2 * FAULT_EVERY) == 0)); then
		draw 2
		make_edit "${EDIT_KINDS[1 + DRAWN]}"
	else
		pick_next EDITS_LEFT "${EDIT_KINDS[@]}"
		make_edit "$PICKED"
	fi
}

# The copies arrive in either order.
publish_edit() {
	local host copy copies=()
	for host in "${JUDGES[@]}"; do
		publish slurm "$host" &
		copies+=($!)
	done
	for copy in "${copies[@]}"; do wait "$copy" || return; done
}

# ask_verdict HOST [GLOB]: with the glob, a change that waits for that reason will do.
ask_verdict() {
	local live=$GOOD_EDIT setting=''
	[[ $VERDICT != applied ]] || live=$EDIT
	[[ $VERDICT != applied || $1 != ctl || -n ${2:-} ]] || setting=$SETTING
	inside "$1" verdict "${WANTED[$1]}" "$VERDICT" "$REASON" "$live" "${2:-}" "$setting"
}

await_verdicts() {
	local host
	for host in "${JUDGES[@]}"; do WANTED[$host]=$(ask_verdict "$host") || return; done
}

changes_setting() { [[ $KIND == setting || $KIND == partition ]]; }
await_configless() { if changes_setting; then inside n1 was-sent "$SETTING"; fi; }

accept_edit() { [[ $VERDICT != applied ]] || GOOD_EDIT=$EDIT; }
