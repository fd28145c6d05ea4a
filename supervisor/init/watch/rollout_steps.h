/* What the parts of a rollout share. Each *_ended() takes up a finished step and picks the next. */
#pragma once

#include "init/watch/watch.h"

#define FOR_EACH_MEMBER(member, set, of_base)                                                      \
	for (struct watch **at = (set)->items, *member; /* NOLINT(bugprone-macro-parentheses) */   \
	     at < (set)->items + (set)->count; at++)                                               \
		if (((member) = *at)->base == (of_base))

/* rollout.c */
void rollout_run_command(const struct watches *set, struct watch *base, enum rollout_step step,
			 const struct list *command);
/* What the child printed, or else how it ended. It lasts until the next child starts. */
const char *rollout_child_said(struct watch *base, const char *what);
/* Ends the member's turn with this outcome. */
void rollout_conclude(struct watch *base, enum watch_state state, const char *reason);
void rollout_conclude_for_now(struct watch *base, enum watch_state state, const char *reason);
/* Notes that another generation has been swapped in. */
void rollout_adopt(const struct watches *set, struct watch *base, unsigned number);

/* rollout_judge.c: up to the swap */
void stage_begin(struct watches *set, struct watch *base, struct watch *member);
void stage_ended(struct watches *set, struct watch *base);
void check_ended(struct watches *set, struct watch *base);
void commit_ended(struct watches *set, struct watch *base);

/* rollout_act.c: from the swap on */
void act_begin(struct watches *set, struct watch *base);
void act_again(struct watches *set, struct watch *base);
bool act_is_over(const struct watches *set, const struct watch *base, int64_t now_ms);
void act_ended(struct watches *set, struct watch *base);
void command_ended(struct watches *set, struct watch *base);
void swap_back_ended(struct watches *set, struct watch *base);
