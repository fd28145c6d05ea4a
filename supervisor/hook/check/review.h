/* The review of one candidate slurm.conf. check.c has the order of the steps. */
#pragma once

#include "hook/common/hook.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/reservations.h"
#include "hook/slurm/conf/diff.h"
#include "hook/slurm/conf/nodes.h"

/* A generation's Slurm files. */
struct config {
	const char *directory;
	struct conf conf;
	struct conf gres; /* empty if there is no gres.conf */
	struct nodes nodes;
};

struct review {
	struct hook *hook;
	const char *sources; /* the operator's files as they were mounted */
	char *path;	     /* of the candidate's rendered slurm.conf */
	char *scratch;	     /* a directory that goes when the check ends */
	struct config next;
	struct companion {
		char *name;
		struct conf *conf; /* owned, unless it is next.gres */
	} *companions;		   /* of the candidate */
	size_t companion_count;
	struct config now; /* as it runs; all empty unless has_now */
	bool has_now;
	struct conf adhoc;	   /* the lines in `now` for partitions made with scontrol */
	struct conf dynamic_nodes; /* NodeName lines for the dynamic nodes that `next` names */
	bool draws_topology;	   /* from the roster, whose newest nodes the trial does not know */
	struct diff changes;	   /* from `now` to `next` */
	struct list guarded;	   /* the guarded keys that change */
	bool needs_rehearsal;	   /* something changes that is not known to be harmless */
	bool rehearsed;		   /* and that has been done */
	struct jobs jobs;	   /* of the rehearsal's control, or else of the live controller */
	struct reservations reservations; /* likewise */
	struct queue_state *queue;	  /* queue.c's own */
	bool in_gate;  /* slurmctld is paused or stopped for this review, and cannot be asked */
	bool received; /* on a node: the files are the controller's, not a mounted copy */
	bool approved; /* in the gate: the check has accepted these very files */
};

/* Reads a directory of rendered files, and moves the lines for partitions made with scontrol to
 * `adhoc` unless that is NULL. On failure the config is empty. */
int review_read_config(struct config *config, const char *directory, struct conf *adhoc,
		       struct buffer *error);
/* Fills in `now` and `has_now` from hook->current. */
void review_read_current(struct review *review);
/* Fills in next.nodes, which points into next.conf. Call it again when that has changed. */
int review_read_nodes(struct review *review, struct buffer *error);
/* Where a file that the candidate names is now, before the candidate goes live. The caller frees
 * it. */
char *review_locate(const struct review *review, const char *path);
/* Also removes the scratch directory. */
void review_free(struct review *review);

/* Each step adds what it finds to the hook. Those that return int give -1 if it is a rejection. */

/* render.c: writes the candidate's files as they go live, and fills in `next`. It gives -1 only if
 * no later step could go on. */
int render_candidate(struct review *review, bool with_extra);
int render_conf(const struct review *review, const char *name, const struct conf *conf);
/* After a change to next.conf. */
void render_again(struct review *review);

/* defaults.c: adds to next.conf and plugstack.conf what containers need. */
void defaults_render(struct review *review);

/* faults.c: Slurm stops at the first fault, so this repeats a step without the lines that it has
 * rejected. It gives 0 once the step passes, even if there have been rejections. */
int faults_find_all(struct review *review, int (*step)(struct review *review));

/* warnings.c: what Slurm takes in silence, though it cannot be what was meant. */
void warnings_check(struct review *review);

/* roster_render.c: adds the generated partitions and topology. */
int roster_render(struct review *review);

/* plugins.c */
int plugins_check(struct review *review);
/* Reports the required SPANK plugins that this container lacks, or cannot load. */
void plugins_check_plugstack(struct review *review);
/* Whether a plugin such as "auth/jwt" is installed here. */
bool plugins_has(const struct conf *conf, const char *plugin);

/* references.c: the nodes that partitions name, and the QOS. */
int references_check_nodes(struct review *review);
void references_check_accounting(struct review *review);

/* changes.c: decides the action from the difference, and notes which keys decided. */
void changes_decide(struct review *review);
bool changes_class(const struct review *review, enum key_class class);
bool changes_need_force(const char *name);

/* local.c: what this container must have for the candidate to work in it. */
void local_check(struct review *review);

/* gpu_detection.c: whether this compute node has what AutoDetect needs. */
void gpu_detection_check(struct review *review, const char *node);

/* node_fit.c: whether this compute node would stay valid, and its jobs work. */
void node_fit_check(struct review *review);

/* ask_nodes.c. Tells the nodes that mount these very files to wait for the controller's verdict. */
void ask_nodes_to_wait(const struct review *review);
/* Has each connected container check the candidate. */
void ask_nodes_check(struct review *review);
/* In `verify`: after a restart of slurmctld, gives the configless containers time to follow. */
void ask_nodes_await_restart(const struct hook *hook);

/* trial.c */
int trial_run(struct review *review);

/* names.c: static nodes whose names do not resolve. */
void names_check(struct review *review);

/* capacity.c: nodes that are promised more than they have. */
void capacity_check(struct review *review);

/* rules/delayed.c: harm to `jobs` that would come some time after the change. */
void delayed_check(struct review *review, const struct jobs *jobs);
/* rules/usage.c: the same, where that depends on what the jobs' steps have used. */
void usage_check(struct review *review, const struct jobs *jobs);
/* rules/wiring.c: whether clients would still reach the controller, and the controller its nodes.
 */
void wiring_check(struct review *review);
/* The part of that for a compute or login container with its own copy. */
void wiring_check_copy(struct review *review);

/* queue.c. Before the trial: adds the busy partitions made with scontrol to the candidate. */
void queue_prepare(struct review *review);
/* Adds the numbers of the live controller's jobs, sorted. Returns false if it cannot be asked. */
bool queue_list_numbers(const struct review *review, struct job_numbers *numbers);
/* After the trial: applies the rules. It may leave a cordon in place if the change is to go ahead.
 */
void queue_check(struct review *review);
void queue_free(struct review *review);

/* gate.c: as the check's last step, tells the gate of a change that is to go ahead. */
void gate_notify(struct review *review);

/* Reviews a change between two directories of rendered files on the saved state, while no slurmctld
 * is in control. Returns whether it passes. */
bool gate_passes(const char *before, const char *after, const char *scratch, struct buffer *why);

/* stored.c: on a controller that is not in control, replaces the candidate with the generation that
 * the one in control has stored. Returns false if this container judges changes itself. */
bool stored_follow(struct hook *hook);

/* follow.c: on a compute or login node, what has to wait until the controller runs it. */
void follow_check(struct review *review);
