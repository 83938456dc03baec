/* What the machine and its cgroup allow this process. */
#ifndef LW_BASE_MACHINE_H
#define LW_BASE_MACHINE_H

#include <stddef.h>

int lw_machine_cores(void);

/* The bytes that large arrays may take, leaving a tenth for everything else. */
size_t lw_machine_memory(void);

#endif
