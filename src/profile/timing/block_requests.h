/* The spans of requests to block devices. */
#pragma once

#include "profile/timing/pairing.h"

/* Their numbers are the device, the first sector and the count of sectors; their text is rwbs. */
span_follower block_issue, block_requeue, block_complete;
