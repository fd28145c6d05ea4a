#!/usr/bin/env bats
# What a GPU site's config needs of its images: the plugins for AutoDetect, and pyxis. No GPU is used. c1 has the
# image compute and c2 compute-gpu, and slurm.conf gives each a GPU.

load ../lib/nodes

setup_file() {
	open_cluster
	add_conf SlurmctldParameters=enable_configless
	cp -r "$FILES/slurm" "$WORK/base"
	boot_controller
	publish munge c1 c2 login
	launch c1 compute -e SLURM_CONF_SERVER=ctl
	launch c2 compute-gpu -e SLURM_CONF_SERVER=ctl
	launch login login -e SLURM_CONF_SERVER=ctl
	await nodes_in_service
	for host in c1 c2 login; do await prints current field "$host" .node.state; done
}

teardown() {
	show_logs_on_failure
	cp "$WORK"/base/* "$FILES/slurm/" || return
	publish slurm ctl || return
	await on ctl slurm-init settle slurm
}

detect() {
	{ cat "$WORK/base/gres.conf" && echo "$1"; } | put slurm/gres.conf
	change slurm ctl
}

@test "AutoDetect is refused by the name of the plugin that a node lacks" {
	detect 'NodeName=c1 AutoDetect=nvml'
	await_watch ctl slurm held 'c1*AutoDetect=nvml needs the plugin gpu/nvml, which is not here; use the image compute-gpu'
	detect 'nodename=c1 autodetect=RSMI'
	await_watch ctl slurm held 'AutoDetect=rsmi needs the plugin gpu/rsmi'
}

@test "the image compute-gpu has NVIDIA's plugin, and names the library that it still needs" {
	on_default_suite || skip "Debian $SUITE has no NVML plugin"
	detect 'NodeName=c2 AutoDetect=nvml'
	await_watch ctl slurm held 'c2*AutoDetect=nvml needs libnvidia-ml.so.1, which is not here'
}

# detects HOST METHOD: what slurmd says when it looks for GPUs that way.
detects() {
	on "$1" sh -c "mkdir -p /tmp/try && cd /tmp/try && cp /run/slurm/conf/* . && echo AutoDetect=$2 >gres.conf &&
		echo SlurmdSpoolDir=/tmp/try >>slurm.conf && SLURM_CONF=/tmp/try/slurm.conf slurmd -G -vvv 2>&1"
}

@test "the image compute-gpu has a slurmd that loads AMD's plugin" {
	mentions 'GPU RSMI plugin loaded' detects c2 rsmi
}

@test "a node without GPUs only warns of AutoDetect, and one that is to have some says at its start what it lacks" {
	put slurm/gres.conf <<<'AutoDetect=nvml'
	publish slurm n1 n2
	join n1
	await_watch n1 slurm applied 'warning: gres.conf:1: AutoDetect=nvml needs the plugin'
	settings n2 <<<'compute: {gresGpu: 8}'
	launch_node n2
	await_log n2 'AutoDetect=nvml needs the plugin gpu/nvml'
	discard n1 n2
}

@test "compute.pyxis is refused by name where the image lacks pyxis, and jobs go on" {
	for host in ctl c1 login; do settings "$host" <<<'compute: {pyxis: {enabled: true}}'; done
	await_watch c1 pyxis rejected 'this image has no pyxis*this image has no enroot'
	await_watch login pyxis rejected 'this image has no pyxis'
	await mentions 'include /run/config/pyxis/plugstack.conf' on c1 cat /run/slurm/conf/plugstack.conf
	await two_node_job_runs
}

@test "a plugstack.conf that includes a file which the configless controller lacks is rejected" {
	put slurm/plugstack.conf <<<'include /opt/site/plugins.conf'
	change slurm ctl
	await_watch ctl slurm rejected 'plugstack.conf:1: the controller has no /opt/site/plugins.conf'
	rm "$FILES/slurm/plugstack.conf"
}

# A SPANK plugin that gives each task its own arguments, and refuses one of them.
build_stand_in() {
	cat >"$WORK/plugin.c" <<-END
		#include <string.h>
		const char plugin_name[] = "pyxis", plugin_type[] = "spank";
		const unsigned plugin_version = $(printf '0x%02x%02x%02x' "$((10#$1))" "$((10#$2))" "$3"), spank_plugin_version = 1;
		int spank_setenv(void *, const char *, const char *, int);
		int slurm_spank_init(void *s, int count, char **words) { return count > 0 && strstr(words[0], "bad") ? -1 : 0; }
		int slurm_spank_task_init(void *s, int count, char **words) { return spank_setenv(s, "PYXIS", count ? words[0] : "", 1); }
	END
	need gcc libc6-dev
	gcc -shared -fPIC -o "$WORK/spank_pyxis.so" "$WORK/plugin.c"
}

@test "with stand-ins for pyxis and enroot, the options reach the jobs and enroot's settings its directory" {
	local version
	IFS=. read -ra version <<<"$(slurm_version)"
	build_stand_in "${version[@]}"
	for host in c1 login; do
		on "$host" install -D /bin/true /usr/local/bin/enroot
		on "$host" mkdir -p /usr/local/lib/slurm
		engine cp "$WORK/spank_pyxis.so" "$CLUSTER-$host:/usr/local/lib/slurm/"
	done
	for host in ctl c1 login; do
		settings "$host" <<<'compute: {pyxis: {enabled: true, mountHome: false, plugstackOptions: [container_scope=job]}}'
	done
	await mentions 'include /run/config/pyxis' on c1 cat /run/slurm/conf/plugstack.conf
	await prints container_scope=job as_user login timeout 30 srun -w c1 printenv PYXIS
	await mentions 'ENROOT_MOUNT_HOME n?ENROOT_REMAP_ROOT y' on c1 cat /usr/local/etc/enroot/enroot.conf.d/slurm-init.conf
	await mentions 'required /usr/local/lib/slurm/spank_pyxis.so container_scope=job' on login cat /run/config/pyxis/plugstack.conf
	settings c1 <<<'compute: {pyxis: {enabled: true, plugstackOptions: [bad=1]}}'
	await_watch c1 pyxis rejected 'pyxis does not load here'
	settings c1 <<<'compute: {pyxis: {enabled: true, plugstackOptions: ["a=b\nrequired other.so"]}}'
	await_watch c1 pyxis rejected 'expected NAME=value'
	prints container_scope=job as_user login timeout 30 srun -w c1 printenv PYXIS
}
