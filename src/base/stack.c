#include "base/stack.h"

#include <glib.h>
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/floats.h"

/* The deepest input takes about 4 MiB, and one level of it about 2 KiB. */
#define LEAST_BYTES ((size_t)256 << 10)
#define LEVEL_BYTES ((size_t)4 << 10)
#define MOST_BYTES ((size_t)6 << 20)

size_t lw_stack_needed(uint32_t depth)
{
    return MIN(LEAST_BYTES + depth * LEVEL_BYTES, MOST_BYTES);
}

/* It is 0 on a stack that is not the thread's own, such as a coroutine's. */
static size_t stack_left(void)
{
    /* They never change, and asking for those of the main thread reads a file. */
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left <= size ? left : 0;
}

size_t lw_stack_of_workers(void)
{
    size_t left = MOST_BYTES;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        left = stack_left();
    return left;
}

typedef struct {
    lw_call_fn *call;
    void *arguments;
    lw_error *err;
    bool ok;
} pending_call;

static void run(pending_call *pending)
{
    pending->ok = pending->call(pending->arguments, pending->err);
}

static bool run_on_new_stack(pending_call *pending)
{
    /* Untouched pages cost nothing, and a build with sanitizers has larger frames. */
    size_t size = LEAST_BYTES + 4 * MOST_BYTES;
    void *stack =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return lw_unsupported(pending->err, LW_NOWHERE, "the system has no memory for a stack");
    mprotect(stack, LEAST_BYTES, PROT_NONE);
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, (void (*)(void))run, 1, pending); /* glibc passes pointers whole */
    swapcontext(&caller, &callee);
    munmap(stack, size);
    return pending->ok;
}

bool lw_guarded_call(lw_context *context, lw_call_fn *call, void *arguments, lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    return stack_left() >= MOST_BYTES
               ? call(arguments, err)
               : run_on_new_stack(&(pending_call){call, arguments, err, false});
}
