#include "random_model.h"

#define PICK(random, options) (options)[g_rand_int_range(random, 0, G_N_ELEMENTS(options))]

static void random_real(GRand *random, GString *text, int depth);

/* In a pattern, B, I and R stand for a Boolean, an int and a real. */
static void fill_in(GRand *random, GString *text, const char *pattern, int depth)
{
    for (const char *c = pattern; *c; c++) {
        if (*c == 'B')
            random_bool(random, text, depth);
        else if (*c == 'I')
            random_int(random, text, depth);
        else if (*c == 'R')
            random_real(random, text, depth);
        else
            g_string_append_c(text, *c);
    }
}

void random_bool(GRand *random, GString *text, int depth)
{
    static const char *const leaves[] = {"b", "(!b)", "(x=1)", "(y<2)", "(z>=0)", "(x!=y)", "true"};
    static const char *const forms[] = {
        "(!B)",  "(B&B)",  "(B|B)", "(B&B&B)", "(B|B|B)", "(B=>B)", "(B<=>B)", "(B=B)", "(B?B:B)",
        "(I=I)", "(I!=I)", "(I<I)", "(I>=I)",  "(R<=R)",  "(R>I)",  "(R=R)",   "(R!=I)"};
    fill_in(random, text, depth > 0 ? PICK(random, forms) : PICK(random, leaves), depth - 1);
}

void random_int(GRand *random, GString *text, int depth)
{
    static const char *const leaves[] = {"x", "y", "z", "x", "y", "z", "0", "1", "3", "(-2)"};
    static const char *const forms[] = {"(I+I)",         "(I-I)",      "(I*I)",    "(-I)",
                                        "min(I,I)",      "max(I,I,I)", "(B?I:I)",  "mod(I,3)",
                                        "mod(I,I)",      "ceil(R)",    "floor(R)", "round(R)",
                                        "(I*800000000)", "(I+I+I)",    "pow(I,2)", "pow(2,I)"};
    bool leaf = depth <= 0 || g_rand_int_range(random, 0, 4) == 0;
    fill_in(random, text, leaf ? PICK(random, leaves) : PICK(random, forms), depth - 1);
}

static void random_real(GRand *random, GString *text, int depth)
{
    static const char *const leaves[] = {"(x/2)", "(z*0.1)", "(y-0.5)", "0.5", "0.0", "(1/z)"};
    static const char *const forms[] = {"(R+R)",    "(R-I)",    "(R*R)",    "(I/I)",    "(R/R)",
                                        "(-R)",     "min(R,I)", "max(R,R)", "(B?R:I)",  "pow(R,I)",
                                        "log(R,2)", "log(I,R)", "(I+I+R)",  "(R*1e300)"};
    fill_in(random, text, depth > 0 ? PICK(random, forms) : PICK(random, leaves), depth - 1);
}

/* In a pattern, # stands for one of `updates`. */
static void random_commands(GRand *random, GString *text, const char *const updates[4], bool filed)
{
    static const char *const actions[] = {"", "", "go", "stop"};
    static const char *const bodies[] = {
        "#",
        "#",
        "0.3:# + 0.7:#",
        "p:# + 1-p:#",
        "1-0.7-0.3:# + 0.5:# + 0.5:#",
        "x/3:# + 1-x/3:#",
        "(b?p:0.25):# + (b?1-p:0.75):#",
        "(y>p*4?0.1:0.2):# + (y>p*4?0.9:0.8):#",
    };
    for (int n = filed ? 60 : g_rand_int_range(random, 1, 5); n > 0; n--) {
        const char *action = PICK(random, actions);
        g_string_append_printf(text, "[%s] ", action);
        if (filed)
            g_string_append_printf(text, "x=%d & y=%d & ", n % 4, n / 4 % 6);
        random_bool(random, text, !filed && g_rand_int_range(random, 0, 3) == 0);
        g_string_append(text, " -> ");
        for (const char *c = PICK(random, bodies); *c; c++) {
            if (*c != '#') {
                g_string_append_c(text, *c);
                continue;
            }
            fill_in(random, text, updates[g_rand_int_range(random, 0, 4)], 0);
            if (!*action && g_rand_boolean(random))
                fill_in(random, text, "&(z'=max(-2,min(2,I+I)))", 0);
        }
        g_string_append(text, ";\n");
    }
}

char *random_model(GRand *random)
{
    static const char *const kinds[] = {"mdp", "dtmc", "ctmc"};
    static const char *const paddings[] = {"", "", "w:[0..2000000000];",
                                           "v:int; w:[0..2000000000];"};
    static const char *const left[] = {"(x'=mod(x+1,4))", "(x'=mod(I,4))&(b'=B)", "(b'=!b)",
                                       "(x'=min(3,x+y))"};
    static const char *const right[] = {"(y'=mod(y+1,5))", "(y'=mod(I*I,5))", "(y'=y)", "(y'=x+2)"};
    GString *text = g_string_new(PICK(random, kinds));
    g_string_append(text, "\nconst double p;\nglobal z:[-2..2] init 0;\n");
    g_string_append_printf(text, "module left x:[0..3]; %s b:bool; [go] x<2 -> (x'=x+1);\n",
                           PICK(random, paddings));
    random_commands(random, text, left, g_rand_int_range(random, 0, 8) == 0);
    g_string_append(text, "endmodule\nmodule right y:[0..4];\n");
    random_commands(random, text, right, false);
    fill_in(random, text,
            "endmodule\nrewards B:I; B:x/4+y; [go] B:0.1*I; [go] true:1; [] B:I; endrewards\n", 0);
    return g_string_free(text, FALSE);
}
