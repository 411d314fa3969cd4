/* Ranks a sweep's cases. */
#ifndef KOPS_BENCH_RANKING_H
#define KOPS_BENCH_RANKING_H

enum { BY_PEER, BY_LIMIT, BY_THREADS, RANKINGS };

/* Each ratio is another's time over that of kops, or 0 if the case has no place in that ranking. */
void ranking_add(const char *name, const double ratios[RANKINGS]);
void ranking_print(void);

#endif
