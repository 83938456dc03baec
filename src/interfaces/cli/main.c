#include "cli.h"

int main(int argc, char **argv)
{
    (void)argc;
    return cli_main(argv, NULL);
}
