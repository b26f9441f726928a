/* The spans of interrupts, softirqs and work items. */
#pragma once

#include "profile/timing/pairing.h"

/* Their numbers: that of the interrupt or softirq; or the item, its worker and its function. */
span_follower irq_enter, irq_leave;
span_follower softirq_raise, softirq_enter, softirq_leave;
span_follower work_activate, work_start, work_end;
