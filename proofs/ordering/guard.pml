/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guard of rust/ffi/task.rs. A task, a softirq, an interrupt and an NMI share
 * one CPU. Each may start between any two steps of a lower one, and ends before
 * that goes on. No two may be using the workspace at once.
 *
 * One CPU sees its own accesses in order, so only the compiler can reorder them.
 * Without a fence it may move a use of the workspace past the store beside it.
 */

bool busy;
bool running[4];
byte users;

inline begin_use() { users++; assert(users == 1) }

inline take_guard() {
	if
#ifdef TESTS_FLAG
	:: busy -> skip
	:: else ->
#else
	:: true ->
#endif
		if
#ifdef SETS_FLAG
		:: true -> busy = true; begin_use()
#else
		:: true -> begin_use()
#endif
#ifndef FENCE_AFTER_SET
		:: true -> begin_use(); busy = true
#endif
		fi;
		if
		:: true -> users--; busy = false
#ifndef FENCE_BEFORE_CLEAR
		:: true -> busy = false; users--
#endif
		fi
	fi
}

active [4] proctype context() provided (
	(_pid >= 1 || !running[1]) && (_pid >= 2 || !running[2]) && (_pid >= 3 || !running[3]))
{
	do
	:: running[_pid] = true; take_guard(); running[_pid] = false
	od
}
