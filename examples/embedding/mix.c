/* Prints the strength of a concrete mix by age, using the model from export_model.py. See README.md to build it. */

#include <stdio.h>

double strength_predict(const double *row);

enum { CEMENT, SLAG, FLY_ASH, WATER, SUPERPLASTICIZER, COARSE_AGGREGATE, FINE_AGGREGATE, AGE, COLUMN_COUNT };

int main(void)
{
    /* In kg per cubic metre. */
    double mix[COLUMN_COUNT] = {
        [CEMENT] = 320, [SLAG] = 70, [FLY_ASH] = 50, [WATER] = 180,
        [SUPERPLASTICIZER] = 6, [COARSE_AGGREGATE] = 970, [FINE_AGGREGATE] = 770,
    };

    for (int days = 7; days <= 112; days *= 2) {
        mix[AGE] = days;
        printf("%3d days: %.1f MPa\n", days, strength_predict(mix));
    }
    return 0;
}
