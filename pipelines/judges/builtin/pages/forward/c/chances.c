/* Runs a pass over a window, and turns its log odds into chances. */
#include <math.h>

#include "forward.h"

bool ask_network(Scratch *scratch, Pass *pass, const Network *network, const Features *features,
                 float *chances) {
    if (setjmp(scratch->out_of_memory))
        return false;
    pass(scratch, network, features, chances);
    for (int n = 0; n < features->rows; n++)
        chances[n] = 1 / (1 + expf(-chances[n]));
    return true;
}
