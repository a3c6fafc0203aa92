/* What can be done to a schedule for the cpu, now that its shapes are known. */
#pragma once

#include "nn/schedule.h"

/* Makes one step of each attention: a MatMul, arithmetic, a Softmax and another MatMul. */
void kl_schedule_join_attention(KlSchedule *self);
