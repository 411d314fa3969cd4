/* Keeps each ranking's worst cases, and its totals. */
#include "ranking.h"
#include "sweep.h"

#include <math.h>
#include <stdio.h>

enum { SHOWN = 10, CAP = 4 }; /* in a mean, so that one slow peer cannot carry the other cases */

typedef struct place {
    double ratio;
    char name[NAME_BYTES];
} place;

static struct ranking {
    const char *title;
    double floor;
    int cases, below_floor;
    double log_sum;
    place worst[SHOWN + 1];
} rankings[RANKINGS] = {
    [BY_PEER] = {"Against the fastest peer", .floor = 0.8},
    [BY_LIMIT] = {"Against the limit, past 64 MiB and with no product, exp or the like",
                  .floor = 0.5},
    [BY_THREADS] = {"Against kops on one thread", .floor = 0.9}};

static int all_cases;

static int shown(const struct ranking *r) {
    return r->cases < SHOWN ? r->cases : SHOWN;
}

void ranking_add(const char *name, const double ratios[RANKINGS]) {
    all_cases++;
    for (int i = 0; i < RANKINGS; i++) {
        struct ranking *r = &rankings[i];
        if (ratios[i] == 0) continue;
        int at = shown(r);
        for (; at > 0 && r->worst[at - 1].ratio > ratios[i]; at--) r->worst[at] = r->worst[at - 1];
        r->worst[at].ratio = ratios[i];
        snprintf(r->worst[at].name, NAME_BYTES, "%s", name);
        r->cases++, r->below_floor += ratios[i] < r->floor;
        r->log_sum += log(fmin(ratios[i], CAP));
    }
}

void ranking_print(void) {
    puts("(n)       an axis that is reduced, scanned or normalized\n"
         "a=i,j     an operand's strides, unless it is row-major");
    for (const struct ranking *r = rankings; r < rankings + RANKINGS; r++) {
        if (!r->cases) continue;
        printf("\n%s:\n%d of %d cases, geometric mean %.2f (each at most %d), %d below %.1f\n",
               r->title, r->cases, all_cases, exp(r->log_sum / r->cases), CAP, r->below_floor,
               r->floor);
        for (int i = 0; i < shown(r); i++)
            printf("%6.2f  %s\n", r->worst[i].ratio, r->worst[i].name);
    }
}
