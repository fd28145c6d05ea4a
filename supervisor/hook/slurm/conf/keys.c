/* The names of slurm.conf's keys. Only Slurm decides what is valid; these lists give advice. */
#include "hook/slurm/conf/keys.h"

#include <string.h>
#include <strings.h>

#include "hook/slurm/conf/conf.h"
#include "lib/base/list.h"
#include "lib/base/text.h"

static const char cluster_keys[] =
	"AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost "
	"AccountingStorageHost AccountingStorageParameters AccountingStoragePass "
	"AccountingStoragePort AccountingStorageTRES AccountingStorageType "
	"AccountingStorageUser AccountingStoreFlags AcctGatherEnergyType "
	"AcctGatherFilesystemType AcctGatherInterconnectType AcctGatherNodeFreq "
	"AcctGatherProfileType AllowSpecResourcesUsage AuthAltParameters AuthAltTypes AuthInfo "
	"AuthType BatchStartTimeout BcastExclude BcastParameters BurstBufferParameters "
	"BurstBufferType CertmgrType CertmgrParameters CliFilterPlugins ClusterName "
	"CommunicationParameters CompleteWait CpuFreqDef CpuFreqGovernors CredType "
	"DataParserParameters DebugFlags DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode "
	"DependencyParameters DisableRootJobs EioTimeout EnforcePartLimits Epilog EpilogMsgTime "
	"EpilogSlurmctld FairShareDampeningFactor FederationParameters FirstJobId GetEnvTimeout "
	"GpuFreqDef GresTypes GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval "
	"HealthCheckNodeState HealthCheckProgram InactiveLimit InteractiveStepOptions "
	"JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc "
	"JobCompParams JobCompPass JobCompPort JobCompType JobCompUser JobContainerType "
	"JobFileAppend JobRequeue JobSubmitPlugins KeepAliveTime KillOnBadExit KillWait "
	"LaunchParameters Licenses LogTimeFormat MailDomain MailProg MaxArraySize "
	"MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode "
	"MaxNodeCount MaxStepCount MaxTasksPerNode MCSParameters MCSPlugin MessageTimeout "
	"MinJobAge MpiDefault MpiParams NodeFeaturesPlugins OverTimeLimit PluginDir "
	"PlugStackConfig PreemptExemptTime PreemptMode PreemptParameters PreemptType "
	"PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall "
	"PriorityFlags PriorityMaxAge PriorityParameters PrioritySiteFactorParameters "
	"PrioritySiteFactorPlugin PriorityType PriorityUsageResetPeriod PriorityWeightAge "
	"PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize "
	"PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PrivateData ProctrackType "
	"Prolog PrologEpilogTimeout PrologFlags PrologSlurmctld PropagatePrioProcess "
	"PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram ReconfigFlags "
	"RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout "
	"ResvEpilog ResvOverRun ResvProlog ReturnToService RoutePlugin SbcastParameters "
	"SchedulerParameters SchedulerTimeSlice SchedulerType ScronParameters SelectType "
	"SelectTypeParameters SlurmctldAddr SlurmctldDebug SlurmctldLogFile SlurmctldParameters "
	"SlurmctldPidFile SlurmctldPort SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg "
	"SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug SlurmdLogFile SlurmdParameters "
	"SlurmdPidFile SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout SlurmdUser "
	"SlurmSchedLogFile SlurmSchedLogLevel SlurmUser SrunEpilog SrunPortRange SrunProlog "
	"StateSaveLocation SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram "
	"SuspendRate SuspendTime SuspendTimeout SwitchParameters SwitchType TaskEpilog "
	"TaskPlugin TaskPluginParam TaskProlog TCPTimeout TLSParameters TLSType TmpFS "
	"TopologyParam TopologyPlugin TrackWCKey TreeWidth UnkillableStepProgram "
	"UnkillableStepTimeout UsePAM VSizeFactor WaitTime X11Parameters DownNodes FrontendName "
	"NodeName NodeSet PartitionName SlurmctldHost ";

static const char node_keys[] =
	"BcastAddr Boards CoreSpecCount CoresPerSocket CPUs CPUSpecList CpuBind Feature "
	"Features Gres MemSpecLimit NodeAddr NodeHostname Port Procs RealMemory Reason "
	"RestrictedCoresPerGPU Sockets SocketsPerBoard State ThreadsPerCore TmpDisk TRESWeights "
	"Weight ";

static const char partition_keys[] =
	"AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefCPUPerGPU "
	"DefMemPerCPU DefMemPerGPU DefMemPerNode Default DefaultTime DenyAccounts DenyQos "
	"DisableRootJobs ExclusiveUser ExclusiveTopo GraceTime Hidden LLN MaxCPUsPerNode "
	"MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxTime MaxNodes MinNodes Nodes "
	"OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode Priority PriorityJobFactor "
	"PriorityTier QOS RootOnly ReqResv ResumeTimeout SelectTypeParameters Shared State "
	"SuspendTime SuspendTimeout TRESBillingWeights ";

static const struct {
	const char *key;
	const char *value; /* NULL for any */
	const char *advice;
} removed[] = {
	{"AccountingStorageLoc", NULL, "set StorageLoc in slurmdbd.conf"},
	{"AccountingStorageType", "filetxt", "use JobCompType=jobcomp/filetxt, or slurmdbd"},
	{"AccountingStoreJobComment", NULL, "use AccountingStoreFlags=job_comment"},
	{"CacheGroups", NULL, "remove it; GroupUpdateTime sets how long groups are cached"},
	{"CheckpointType", NULL, "remove it; Slurm no longer checkpoints jobs"},
	{"ChosLoc", NULL, "remove it"},
	{"CoreSpecPlugin", NULL, "remove it"},
	{"DefMemPerTask", NULL, "use DefMemPerCPU or DefMemPerNode"},
	{"ExtSensorsFreq", NULL, "remove it"},
	{"ExtSensorsType", NULL, "remove it"},
	{"FastSchedule", NULL,
	 "remove it; for FastSchedule=2, use SlurmdParameters=config_overrides"},
	{"JobCheckpointDir", NULL, "remove it; Slurm no longer checkpoints jobs"},
	{"JobCredentialPrivateKey", NULL, "remove it; CredType=cred/munge needs no key of its own"},
	{"JobCredentialPublicCertificate", NULL, "remove it; CredType=cred/munge needs none"},
	{"Layouts", NULL, "remove it"},
	{"MaxMemPerTask", NULL, "use MaxMemPerCPU or MaxMemPerNode"},
	{"MemLimitEnforce", NULL, "use JobAcctGatherParams=OverMemoryKill"},
	{"MsgAggregationParams", NULL, "remove it"},
	{"PowerParameters", NULL, "remove it"},
	{"PowerPlugin", NULL, "remove it"},
	{"SallocDefaultCommand", NULL, "use LaunchParameters=use_interactive_step"},
	{"SchedulerAuth", NULL, "remove it"},
	{"SchedulerPort", NULL, "remove it"},
	{"SchedulerRootFilter", NULL, "remove it"},
	{"SelectType", "cons_res", "use SelectType=select/cons_tres"},
	{"SelectType", "serial", "use SelectType=select/cons_tres"},
	{"SlurmctldPlugstack", NULL, "remove it"},
	{"SlurmdPlugstack", NULL, "remove it"},
	{"CgroupAutomount", NULL, "remove it"},
	{"CgroupReleaseAgentDir", NULL, "remove it"},
	{"ConstrainKmemSpace", NULL, "remove it"},
	{"AllowedDevicesFile", NULL, "remove it; gres.conf names the devices"},
	{"TaskAffinity", NULL, "add task/affinity to TaskPlugin in slurm.conf"},
};

bool keys_advise_removed(const char *key, const char *value, struct buffer *message)
{
	for (size_t i = 0; i < COUNT_OF(removed); i++) {
		if (strcasecmp(key, removed[i].key) != 0 ||
		    (removed[i].value != NULL &&
		     (value == NULL || !text_ends(value, removed[i].value))))
			continue;
		buffer_printf(message, "; newer Slurm has dropped %s: %s",
			      removed[i].value != NULL ? value : removed[i].key, removed[i].advice);
		return true;
	}
	return false;
}

void keys_advise(const char *key, const char *record, struct buffer *message)
{
	struct nearest nearest = {.typo = key};
	AUTO_LIST struct list known = {0};

	if (keys_advise_removed(key, NULL, message))
		return;
	if (record == NULL)
		list_split(&known, cluster_keys, " ");
	else if (strcasecmp(record, "NodeName") == 0)
		list_split(&known, node_keys, " ");
	else if (strcasecmp(record, "PartitionName") == 0)
		list_split(&known, partition_keys, " ");
	for (size_t i = 0; i < known.count; i++)
		nearest_offer(&nearest, known.items[i]);
	if (nearest.distance > 0)
		nearest_suggest(&nearest, message);
}

const char *keys_canonical(const char *key)
{
	static const char *const aliases[][2] = {
		{"ControlMachine", "SlurmctldHost"},
		{"ControlAddr", "SlurmctldHost"},
		{"BackupController", "SlurmctldHost"},
		{"BackupAddr", "SlurmctldHost"},
		{"SlurmctldAddr", "SlurmctldHost"},
		{"CryptoType", "CredType"},
		{"AcctGatherInfinibandType", "AcctGatherInterconnectType"},
		{"AccountingStorageBackupHost", "AccountingStorageHost"},
		{"AccountingStorageExternalHost", "AccountingStorageHost"},
		{"SbcastParameters", "BcastParameters"},
		{"FrontendName", "NodeName"},
		{"DownNodes", "NodeName"},
		{"NodeSet", "NodeName"},
	};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (strcasecmp(key, aliases[i][0]) == 0)
			return aliases[i][1];
	return key;
}

bool keys_is_repeatable(const char *key)
{
	static const char *const lists[] = {"Prolog", "Epilog", "PrologSlurmctld",
					    "EpilogSlurmctld", "SlurmctldHost"};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (strcasecmp(key, lists[i]) == 0)
			return true;
	return conf_key_opens_record(key);
}
